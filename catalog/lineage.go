package catalog

import "context"

// A shared catalog also keeps the servers' lineage. That is in no backup, and a recovery leaves it.
const lineagePrefix = "lineage/"

// Lineage returns the records of lineage by their keys. The catalog does not look into them.
func (c *Catalog) Lineage(ctx context.Context) (map[string][]byte, error) {
	return c.storedByID(ctx, lineagePrefix)
}

// ChangeLineage replaces some records at once with what change makes of them. Nil stands for none.
func (c *Catalog) ChangeLineage(ctx context.Context, keys []string, change func(key string, record []byte) []byte) error {
	return c.cfg.Store.Update(ctx, func(w Writer) error {
		for _, key := range keys {
			record, err := w.Get(lineagePrefix + key)
			if err == nil {
				err = w.Set(lineagePrefix+key, change(key, record))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
