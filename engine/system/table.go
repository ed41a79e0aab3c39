package system

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

// The values of relkind.
const (
	kindTable = "r"
	kindView  = "v"
	kindIndex = "i"
)

// table is a row of pg_class. One of builtIn, entry and index is set.
type table struct {
	oid, owner uint32
	schema     *schema
	name, kind string
	builtIn    *relation
	entry      *catalog.Entry
	index      *key

	keys []*key
	// referenced says that a foreign key refers to it.
	referenced bool
	location   string
	// held is the transaction's own version of it, if it has one.
	held *delta.Snapshot

	once     sync.Once
	contents contents
}

// contents is what takes a table's log to know. It is empty for a table whose log cannot be read.
type contents struct {
	fields   []types.Field
	comment  string
	checks   []*check
	snapshot *delta.Snapshot
}

// check is a CHECK constraint.
type check struct {
	oid        uint32
	name, text string
}

func (t *table) isTemporary() bool { return t.schema.oid == temporarySchemaOID }

// open reads a table's log, once for each statement.
func (l *listing) open(ctx context.Context, t *table) *contents {
	t.once.Do(func() {
		switch c := &t.contents; {
		case t.builtIn != nil:
			c.fields = t.builtIn.fields
		case t.index != nil:
			fields := l.open(ctx, t.index.table).fields
			for _, number := range columnNumbers(fields, t.index.Columns) {
				c.fields = append(c.fields, types.Field{Name: fields[number-1].Name, Type: fields[number-1].Type})
			}
		case t.kind == kindView:
			c.fields, _ = resolve.ViewFields(t.entry.View)
			c.comment = t.entry.Comment
		case t.entry.Files != nil:
			c.fields, _ = resolve.FileFields(t.entry.Files)
			c.comment = t.entry.Comment
		default:
			l.readLog(ctx, t)
		}
	})
	return &t.contents
}

func (l *listing) readLog(ctx context.Context, t *table) {
	snapshot := t.held
	if snapshot == nil {
		// A table that cannot be read is still listed. Querying it tells why.
		snapshot, _ = l.logs.Latest(ctx, t.location)
	}
	if snapshot == nil || snapshot.Metadata() == nil {
		return
	}
	t.contents = contents{fields: snapshot.Fields(), comment: snapshot.Metadata().Description, snapshot: snapshot}
	properties := snapshot.Metadata().Properties
	for _, property := range slices.Sorted(maps.Keys(properties)) {
		if delta.IsCheckKey(property) && delta.CheckName(property) != "" {
			c := &check{oid: derivedOID("check", t.entry.ID, property), name: delta.CheckName(property), text: properties[property]}
			t.contents.checks = append(t.contents.checks, c)
			l.checkByOID.Store(c.oid, c)
		}
	}
}

// openAll reads several logs at a time, since each mostly waits for its store.
func (l *listing) openAll(ctx context.Context, tables []*table) {
	const readers = 8
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(readers, len(tables)) {
		group.Go(func() {
			for i := next.Add(1) - 1; int(i) < len(tables) && ctx.Err() == nil; i = next.Add(1) - 1 {
				_ = l.openGuarded(ctx, tables[i])
			}
		})
	}
	group.Wait()
}

// openGuarded keeps a panic over one table's log from ending the server, or the listing.
func (l *listing) openGuarded(ctx context.Context, t *table) (err error) {
	defer sqlerr.Recover(&err)
	l.open(ctx, t)
	return nil
}

// columnNumbers counts from 1, and leaves out a name that is no longer a column's.
func columnNumbers(fields []types.Field, names []string) []int64 {
	numbers := []int64{}
	for _, name := range names {
		if i := types.FieldIndex(fields, name); i >= 0 {
			numbers = append(numbers, int64(i+1))
		}
	}
	return numbers
}

func metadataText(f types.Field, key string) string {
	text, _ := f.Metadata[key].(string)
	return text
}

func commentOf(f types.Field) string    { return metadataText(f, "comment") }
func defaultOf(f types.Field) string    { return metadataText(f, types.DefaultKey) }
func generationOf(f types.Field) string { return metadataText(f, types.GenerationKey) }

// identityOf returns attidentity: a for ALWAYS, d for BY DEFAULT, or nothing.
func identityOf(f types.Field) string {
	switch {
	case f.Metadata[types.IdentityStartKey] == nil:
		return ""
	case f.Metadata[types.IdentityExplicitKey] == true:
		return "d"
	}
	return "a"
}
