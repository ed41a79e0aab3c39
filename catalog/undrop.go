package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// DroppedTable is a managed table that can still be brought back.
type DroppedTable struct {
	*Entry
	Dropped time.Time
}

// Dropped lists the managed tables that were dropped within the retention, the latest first.
func (t *Tx) Dropped(ctx context.Context) ([]DroppedTable, error) {
	records, err := t.catalog.stored(ctx, retiredPrefix)
	if err != nil {
		return nil, err
	}
	maps.Copy(t.read, records)
	for key, c := range t.changes {
		if strings.HasPrefix(key, retiredPrefix) {
			records[key] = c.after
		}
	}
	var tables []DroppedTable
	for key, value := range records {
		record, err := decode[retired](key, value)
		if err != nil {
			return nil, err
		}
		if record != nil && record.Table != nil && !record.Dropped.IsZero() && record.PurgeAfter.After(t.catalog.cfg.Now()) {
			tables = append(tables, DroppedTable{record.Table, record.Dropped})
		}
	}
	slices.SortFunc(tables, func(a, b DroppedTable) int { return cmp.Or(b.Dropped.Compare(a.Dropped), cmp.Compare(a.ID, b.ID)) })
	return tables, nil
}

// Undrop stages the return of a table that Dropped listed, under a name that Get has found free. Its
// foreign keys stay dropped, since what they refer to may have changed.
func (t *Tx) Undrop(table DroppedTable, name Name) error {
	t.stage(retiredPrefix+table.ID, nil, nil)
	entry := *table.Entry
	entry.Name, entry.Keys = name, slices.DeleteFunc(slices.Clone(entry.Keys), func(k Key) bool { return k.Kind == ForeignKey })
	entry.Release() // or its pipeline would drop it again
	return t.Put(&entry)
}
