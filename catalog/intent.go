package catalog

import "context"

const intentPrefix = "intent/"

// PutIntent stages a record of what must follow the commit. The catalog does not look into it.
func (t *Tx) PutIntent(id string, record []byte) { t.stage(intentPrefix+id, nil, record) }

// Intents returns the records that were committed and not yet cleared, by id.
func (c *Catalog) Intents(ctx context.Context) (map[string][]byte, error) {
	return c.storedByID(ctx, intentPrefix)
}

// ClearIntent removes a record at once.
func (c *Catalog) ClearIntent(ctx context.Context, id string) error {
	return c.cfg.Store.Update(ctx, func(w Writer) error { return w.Set(intentPrefix+id, nil) })
}
