package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
)

const (
	headPrefix   = livePrefix + "head/"
	epochKey     = livePrefix + "epoch"
	endingPrefix = livePrefix + "ending/"
	// keptEndings is how many epochs a server can fall behind and still catch up.
	keptEndings = 4096
)

// Head is the latest commit of a managed table that a shared catalog has decided. It is zero if there is none.
type Head struct {
	Intent string `json:"intent"`
	// Pending says that the intent is still stored, so that the table's log may lack the commit.
	Pending bool  `json:"pending,omitempty"`
	Marker  int64 `json:"marker"`
	// Version is the first that the commit could have.
	Version int64 `json:"version"`
}

// Decision is a commit of managed tables, which the maps have by their ids.
type Decision struct {
	Intent string
	Record []byte
	// Before has the heads that the commit was checked against, and After those that it makes.
	Before, After map[string]Head
	// Ending, unless nil, ends the epoch, and is what Endings will say of it.
	Ending map[string]int64
}

// ErrOvertaken says that another commit of one of the tables was decided first.
var ErrOvertaken = errors.New("another server committed first")

func endingKey(epoch int64) string { return endingPrefix + strconv.FormatInt(epoch, 10) }

// Head returns a table's head and the number of the epoch, as of one moment. The catalog must be shared.
func (c *Catalog) Head(ctx context.Context, table string) (head Head, epoch int64, err error) {
	values, err := c.shared.Peek(ctx, headPrefix+table, epochKey)
	if err == nil {
		head, err = decodeOrZero[Head](headPrefix+table, values[0])
	}
	if err == nil {
		epoch, err = decodeOrZero[int64](epochKey, values[1])
	}
	return head, epoch, err
}

// Epoch counts the decisions that had an Ending.
func (c *Catalog) Epoch(ctx context.Context) (int64, error) {
	return peekOrZero[int64](ctx, c, epochKey)
}

// Endings returns those of the epochs from first up to end, or nil if they are not all kept.
func (c *Catalog) Endings(ctx context.Context, first, end int64) ([]map[string]int64, error) {
	if end <= first || end-first > keptEndings {
		return nil, nil
	}
	keys := make([]string, end-first)
	for i := range keys {
		keys[i] = endingKey(first + int64(i))
	}
	values, err := c.shared.Peek(ctx, keys...)
	endings := make([]map[string]int64, len(values))
	for i, value := range values {
		if endings[i], err = decodeOrZero[map[string]int64](keys[i], value); endings[i] == nil {
			return nil, err
		}
	}
	return endings, err
}

// Queue is that of the Shared store, for commits of those tables.
func (c *Catalog) Queue(ctx context.Context, tables []string) (leave func()) {
	return c.shared.Queue(ctx, tables)
}

// Decide is Commit, together with an intent. After ErrOvertaken nothing has changed, and it may be called again.
func (t *Tx) Decide(ctx context.Context, d Decision) error {
	steps := commitSteps{first: d.store, publish: func() error { return nil }, landed: d.landed}
	if d.Ending == nil && !t.Changed() {
		steps.part = &Part{Names: slices.Collect(maps.Keys(d.After))}
	}
	return t.commit(ctx, steps)
}

func (d Decision) store(w Writer) error {
	for table, before := range d.Before {
		if head, err := getOrZero[Head](w, headPrefix+table); err != nil {
			return err
		} else if head.Intent != before.Intent {
			return ErrOvertaken
		}
		if err := setEncoded(w, headPrefix+table, d.After[table]); err != nil {
			return err
		}
	}
	if err := w.Set(intentPrefix+d.Intent, d.Record); err != nil || d.Ending == nil {
		return err
	}
	epoch, err := getOrZero[int64](w, epochKey)
	if err != nil {
		return err
	}
	return errors.Join(setEncoded(w, endingKey(epoch), d.Ending), w.Set(endingKey(epoch-keptEndings), nil), setEncoded(w, epochKey, epoch+1))
}

func (d Decision) landed(r Reader) (bool, error) {
	for table := range d.After {
		if head, err := getOrZero[Head](r, headPrefix+table); err != nil || head.Intent == d.Intent {
			return err == nil, err
		}
	}
	return false, nil
}

// Intent returns a stored intent's record, or nil.
func (c *Catalog) Intent(ctx context.Context, id string) ([]byte, error) {
	return c.peek(ctx, intentPrefix+id)
}

// Conclude is ClearIntent for the intent of a Decision on those tables. It reports whether that was still stored.
// fulfilled says that the logs have all of it, so that it would do no harm if a crash brought it back.
func (c *Catalog) Conclude(ctx context.Context, intent string, tables []string, fulfilled bool) (stored bool, err error) {
	err = c.shared.UpdatePart(ctx, Part{Names: tables, Repeatable: fulfilled}, func(w Writer) error {
		record, err := w.Get(intentPrefix + intent)
		if stored = record != nil; !stored {
			return err
		}
		for _, table := range tables {
			head, err := getOrZero[Head](w, headPrefix+table)
			if err == nil && head.Intent == intent {
				head.Pending = false
				err = setEncoded(w, headPrefix+table, head)
			}
			if err != nil {
				return err
			}
		}
		return w.Set(intentPrefix+intent, nil)
	})
	return stored, err
}

// Adopt gives its heads to a stored intent that has none, since it came with a copy or a recovery.
func (c *Catalog) Adopt(ctx context.Context, intent string, heads map[string]Head) error {
	return c.cfg.Store.Update(ctx, func(w Writer) error {
		if record, err := w.Get(intentPrefix + intent); record == nil {
			return err
		}
		for table, head := range heads {
			stored, err := w.Get(headPrefix + table)
			if err == nil && stored == nil {
				err = setEncoded(w, headPrefix+table, head)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
