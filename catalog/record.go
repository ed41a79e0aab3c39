package catalog

import (
	"context"
	"encoding/json"
	"strings"
)

func decode[T any](key string, value []byte) (*T, error) {
	if value == nil {
		return nil, nil
	}
	decoded := new(T)
	if err := json.Unmarshal(value, decoded); err != nil {
		return nil, damaged("The catalog's record %q cannot be read: %w.", key, err)
	}
	return decoded, nil
}

func decodeOrZero[T any](key string, value []byte) (zero T, err error) {
	decoded, err := decode[T](key, value)
	if decoded == nil {
		return zero, err
	}
	return *decoded, nil
}

func getDecoded[T any](r Reader, key string) (*T, error) {
	value, err := r.Get(key)
	if err != nil {
		return nil, err
	}
	return decode[T](key, value)
}

func getOrZero[T any](r Reader, key string) (zero T, err error) {
	value, err := r.Get(key)
	if err != nil {
		return zero, err
	}
	return decodeOrZero[T](key, value)
}

func setEncoded(w Writer, key string, record any) error {
	value, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return w.Set(key, value)
}

// stored returns the committed records under a prefix.
func (c *Catalog) stored(ctx context.Context, prefix string) (records map[string][]byte, err error) {
	err = c.cfg.Store.View(ctx, func(r Reader) (err error) {
		records, err = r.Scan(prefix)
		return err
	})
	return records, err
}

// peek returns a key's committed value.
func (c *Catalog) peek(ctx context.Context, key string) (value []byte, err error) {
	if c.shared != nil {
		values, err := c.shared.Peek(ctx, key)
		if err != nil {
			return nil, err
		}
		return values[0], nil
	}
	err = c.cfg.Store.View(ctx, func(r Reader) (err error) {
		value, err = r.Get(key)
		return err
	})
	return value, err
}

// storedByID is stored, with the prefix taken off the keys.
func (c *Catalog) storedByID(ctx context.Context, prefix string) (map[string][]byte, error) {
	stored, err := c.stored(ctx, prefix)
	records := make(map[string][]byte, len(stored))
	for key, record := range stored {
		records[strings.TrimPrefix(key, prefix)] = record
	}
	return records, err
}

func peekOrZero[T any](ctx context.Context, c *Catalog, key string) (zero T, err error) {
	value, err := c.peek(ctx, key)
	if err != nil {
		return zero, err
	}
	return decodeOrZero[T](key, value)
}
