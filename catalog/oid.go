package catalog

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
)

const (
	// oidKey holds a number that no entry's OID exceeds.
	oidKey = "oid"
	// firstOID is where PostgreSQL starts: tools take anything lower to be built in.
	firstOID = 16384
	// oidsPerBlock is how many numbers a server takes from a shared catalog at a time.
	oidsPerBlock = 64
)

// loadOIDs sets the counter. In a store that has none, it first numbers the entries.
func (c *Catalog) loadOIDs(w Writer) error {
	last, err := getDecoded[uint32](w, oidKey)
	if err != nil {
		return err
	}
	if last != nil {
		c.lastOID.Store(*last)
		return nil
	}
	c.lastOID.Store(firstOID - 1)
	values, err := w.Scan(namePrefix)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		e, err := decode[Entry](key, values[key])
		if err != nil {
			return err
		}
		e.OID = c.lastOID.Add(1)
		if err := setEncoded(w, key, e); err != nil {
			return err
		}
	}
	return c.saveOIDs(w)
}

func (c *Catalog) saveOIDs(w Writer) error {
	return w.Set(oidKey, strconv.AppendUint(nil, uint64(c.lastOID.Load()), 10))
}

// oidBlock has the numbers after last, up to end, that no other server gives out.
type oidBlock struct {
	mu        sync.Mutex
	last, end uint32
}

func (c *Catalog) sharedOID() (uint32, error) {
	b := &c.oids
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.last == b.end {
		var last uint32
		err := c.cfg.Store.Update(context.Background(), func(w Writer) (err error) {
			if last, err = getOrZero[uint32](w, oidKey); err != nil {
				return err
			}
			return setEncoded(w, oidKey, last+oidsPerBlock)
		})
		if err != nil {
			return 0, err
		}
		b.last, b.end = last, last+oidsPerBlock
	}
	b.last++
	return b.last, nil
}
