package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/storage/object"
)

// lostSchema takes the tables whose names are not known.
const lostSchema = "lost_and_found"

// claim is an entry that wants its name. Of two that want the same, the later one gets it.
type claim struct {
	*Entry
	at time.Time
	// noted says that it comes from a directory, not from the records.
	noted bool
}

// directories lists the ids of the managed tables' directories.
func (c *Catalog) directories(ctx context.Context, warehouse string) (ids []string, err error) {
	entries, err := c.cfg.Files.List(ctx, warehouse, "")
	for _, entry := range entries {
		if entry.IsDir && uuid.Validate(entry.Name) == nil {
			ids = append(ids, entry.Name)
		}
	}
	return ids, err
}

func (c *Catalog) hasLog(ctx context.Context, id string) (bool, error) {
	files, err := c.cfg.Files.List(ctx, object.Join(c.cfg.Warehouse, id, logDirectory), "")
	return slices.ContainsFunc(files, func(f object.Info) bool { return !strings.HasPrefix(f.Name, ".") }), err
}

// known is what the records say of a managed table.
type known struct {
	*retired
	named bool
}

// survey turns the records' entries and the directories' notes into claims.
func (r *recovery) survey(ctx context.Context) error {
	tables := map[string]known{}
	for key, value := range r.records {
		record, err := managedRecord(key, value)
		switch {
		case err != nil:
			return err
		case record != nil:
			tables[record.Table.ID] = known{record, isEntryKey(key)}
		case isEntryKey(key):
			e, err := decode[Entry](key, value)
			if err != nil {
				return err
			}
			r.claimRecorded(e)
		default:
			continue
		}
		delete(r.records, key)
	}
	ids, err := r.directories(ctx, r.cfg.Warehouse)
	if err != nil {
		return err
	}
	notes, logged := make([]*note, len(ids)), make([]bool, len(ids))
	err = object.Each(ctx, r.cfg.Warehouse, len(ids), func(ctx context.Context, i int) (err error) {
		if notes[i], err = r.readNote(ctx, ids[i]); err == nil {
			logged[i], err = r.hasLog(ctx, ids[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, id := range ids {
		if err := r.surveyDirectory(id, tables[id], notes[i], logged[i]); err != nil {
			return err
		}
		delete(tables, id)
	}
	for id, was := range tables {
		switch {
		case was.named && r.taken.IsZero():
			r.claimRecorded(was.Table)
			r.find(was.Table.Name.Dotted(), "its directory "+id+" is missing")
			continue
		case was.named:
			r.find(was.Table.Name.Dotted(), "left out: its directory "+id+" is missing, as after DROP TABLE ... PURGE")
		}
		maps.DeleteFunc(r.records, func(key string, _ []byte) bool { return strings.HasPrefix(key, eventsKey(id)) })
	}
	return nil
}

func (r *recovery) claimRecorded(e *Entry) {
	r.claims = append(r.claims, &claim{Entry: e, at: cmp.Or(r.taken, r.cfg.Now())})
}

// surveyDirectory believes whichever is later: the records or the note.
func (r *recovery) surveyDirectory(id string, was known, n *note, hasLog bool) error {
	recorded := was.retired != nil
	noteIsLater := n != nil && (!recorded || !r.taken.IsZero() && n.Written.After(r.taken) || !was.named && n.contradicts(was.retired))
	switch {
	case noteIsLater && !n.Dropped.IsZero():
		if !n.PurgeAfter.IsZero() && (!recorded || was.named) {
			r.find(n.Table.Name.Dotted(), "stays dropped; UNDROP TABLE WITH ID '"+id+"' brings it back")
		}
		r.forgetLostAccounts(n.Table)
		return r.retireAgain(n.retired)
	case noteIsLater && (hasLog || was.named):
		r.claims = append(r.claims, &claim{n.Table, n.Written, true})
		if !was.named {
			r.find(n.Table.Name.Dotted(), "registered from the note in its directory")
		} else if !was.Table.Name.Equal(n.Table.Name) {
			r.find(n.Table.Name.Dotted(), "renamed since the backup, from "+was.Table.Name.Dotted())
		}
	case was.named:
		r.claimRecorded(was.Table)
		if n == nil || !n.Dropped.IsZero() || !n.Table.Name.Equal(was.Table.Name) {
			r.unnoted = append(r.unnoted, was.Table.key())
		}
	case recorded && (!was.Dropped.IsZero() || !hasLog || r.taken.IsZero()):
		return r.retireAgain(*was.retired)
	case hasLog:
		lost := &Entry{Kind: KindManaged, ID: id, Created: r.cfg.Now().UTC(), Name: Name{DefaultCatalog, lostSchema, "table_" + strings.ReplaceAll(id, "-", "_")}}
		r.claims = append(r.claims, &claim{Entry: lost, noted: true})
		r.find(lost.Name.Dotted(), "has no note of its name, and its creation may never have been committed")
	default:
		r.find(id, "this directory holds no Delta table, and was left as it is")
	}
	return nil
}

// retireAgain starts the retention anew, so that a recovery is not followed by a purge that nobody expects.
func (r *recovery) retireAgain(record retired) error {
	if !record.PurgeAfter.IsZero() {
		record.PurgeAfter = r.cfg.Now().UTC().Add(retention)
	}
	return r.set(retiredPrefix+record.Table.ID, record)
}

// place gives each claim a name, a number of its own and a schema, and stores it.
func (r *recovery) place() error {
	slices.SortFunc(r.claims, func(a, b *claim) int { return cmp.Or(b.at.Compare(a.at), cmp.Compare(a.ID, b.ID)) })
	placed, pipelines := map[string]*claim{}, map[string]bool{}
	var losers []*claim
	for _, c := range r.claims {
		r.lastOID.Store(max(c.OID, r.lastOID.Load()))
		pipelines[c.ID] = c.Kind == KindPipeline
		if placed[c.key()] != nil {
			losers = append(losers, c)
		} else {
			placed[c.key()] = c
		}
	}
	for _, c := range losers {
		wanted := c.Name
		for n := 1; placed[c.key()] != nil; n++ {
			c.Name = wanted.Parent().Child(numbered(wanted.Last(), n))
		}
		placed[c.key()] = c
		r.unnoted = append(r.unnoted, c.key())
		r.find(c.Name.Dotted(), "was called "+wanted.Dotted()+", but something newer has that name")
	}
	r.addParents(placed, Name{DefaultCatalog, DefaultSchema})
	for _, c := range r.claims {
		if c.Kind != KindPipeline {
			r.addParents(placed, c.Name.Parent())
		}
	}
	numbers := map[uint32]bool{}
	for _, key := range slices.Sorted(maps.Keys(placed)) {
		c := placed[key]
		if c.OID < firstOID || numbers[c.OID] {
			c.OID = r.lastOID.Add(1)
		}
		numbers[c.OID] = true
		r.mend(c, placed, pipelines)
		if c.Kind == KindManaged {
			r.Tables++
		}
		if c.noted && c.at.IsZero() {
			r.unnoted = append(r.unnoted, key)
		}
		if err := r.set(key, c.Entry); err != nil {
			return err
		}
	}
	return nil
}

// numbered makes another name that is not too long.
func numbered(name string, n int) string {
	suffix, letters := "_older_"+strconv.Itoa(n), []rune(name)
	return string(letters[:min(len(letters), maxNameLength-len(suffix))]) + suffix
}

// addParents makes a schema or a catalog if it is missing. Every catalog has a default schema.
func (r *recovery) addParents(placed map[string]*claim, name Name) {
	if len(name) == 0 || placed[name.key()] != nil {
		return
	}
	if len(name) == 1 {
		placed[name.key()] = &claim{Entry: r.newEntry(KindCatalog, name)}
		r.addParents(placed, name.Child(DefaultSchema))
		return
	}
	placed[name.key()] = &claim{Entry: r.newEntry(KindSchema, name)}
	r.addParents(placed, name.Parent())
}

// mend removes an entry's references to what the catalog no longer has.
func (r *recovery) mend(c *claim, placed map[string]*claim, pipelines map[string]bool) {
	c.Keys = slices.DeleteFunc(c.Keys, func(k Key) bool {
		lost := k.Kind == ForeignKey && placed[k.References.key()] == nil
		if lost {
			r.find(c.Name.Dotted(), "lost its foreign key to "+k.References.Dotted()+", which is missing")
		}
		return lost
	})
	if c.PipelineID != "" && !pipelines[c.PipelineID] {
		c.Release()
		r.find(c.Name.Dotted(), "its pipeline is missing; making the pipeline again takes it back")
	}
	if r.forgetLostAccounts(c.Entry) && c.Dataset != nil {
		r.find(c.Name.Dotted(), "its owner "+c.Owner+" is missing, so it cannot be refreshed until it is given another")
	}
}

// forgetLostAccounts reports whether the owner is among them. That id stays, since a dataset without
// one would be refreshed with an administrator's rights.
func (r *recovery) forgetLostAccounts(e *Entry) bool {
	maps.DeleteFunc(e.Grants, func(id string, _ []string) bool { return id != Public && r.accounts.WithID(id) == nil })
	return e.OwnerID != "" && e.OwnerID != Public && r.accounts.WithID(e.OwnerID) == nil
}
