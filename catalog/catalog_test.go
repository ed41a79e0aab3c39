package catalog

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

var home = Name{DefaultCatalog, DefaultSchema}

type fixture struct {
	*Catalog
	t         *testing.T
	dir       string
	now       time.Time
	openStore func() (Store, error)
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), now: time.Now()}
	f.openStore = newPlace(f.dir)
	f.check(f.open())
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) open() error {
	store, err := f.openStore()
	if err != nil {
		return err
	}
	cfg := Config{Store: store, Files: object.Local(), Warehouse: filepath.ToSlash(f.dir) + "/tables", Now: func() time.Time { return f.now }}
	if _, shared := store.(Shared); shared {
		cfg.Chosen = cfg.Warehouse
	}
	c, err := Open(f.t.Context(), cfg)
	if err == nil {
		f.Catalog = c
	}
	return err
}

func (f *fixture) restart() {
	f.check(f.Close())
	f.check(f.open())
}

func (f *fixture) commit(tx *Tx) error { return tx.Commit(f.t.Context(), func() error { return nil }) }

func (f *fixture) get(tx *Tx, name Name) *Entry {
	e, err := tx.Get(f.t.Context(), name)
	f.check(err)
	return e
}

// create stages an entry, with one data file if it is a table.
func (f *fixture) create(tx *Tx, kind Kind, name Name) *Entry {
	e := tx.New(kind, name, "ann")
	switch kind {
	case KindManaged:
		f.check(tx.Reserve(f.t.Context(), e))
	case KindExternal:
		e.Location = filepath.ToSlash(f.t.TempDir())
	}
	if e.IsTable() {
		f.check(object.Local().Put(f.t.Context(), f.Location(e)+"/p=1/data", nil))
		f.check(object.Local().Put(f.t.Context(), f.Location(e)+"/_delta_log/0.json", nil))
	}
	f.check(tx.Put(e))
	return e
}

func (f *fixture) created(kind Kind, name Name) *Entry {
	tx := f.Begin()
	e := f.create(tx, kind, name)
	f.check(f.commit(tx))
	return e
}

func (f *fixture) drop(name Name, purge bool) {
	tx := f.Begin()
	f.check(tx.Drop(f.get(tx, name), purge))
	f.check(f.commit(tx))
}

func (f *fixture) wantFiles(e *Entry, want bool) {
	f.t.Helper()
	if _, err := os.Stat(f.Location(e) + "/p=1/data"); (err == nil) != want {
		f.t.Fatalf("files of %s: want present = %v, got %v", e.Name, want, err)
	}
}

func (f *fixture) note(e *Entry) (n note) {
	text, err := os.ReadFile(f.Location(e) + "/" + noteFile)
	f.check(err)
	f.check(json.Unmarshal(text, &n))
	return n
}

func TestEntriesSurviveRestartAndMatchInAnyCase(t *testing.T) {
	f := newFixture(t)
	table := f.created(KindManaged, home.Child("Évents"))
	f.created(KindSchema, Name{DefaultCatalog, "default/évents"})
	f.restart()
	if got := f.get(f.Begin(), Name{"DELTASQL", "Default", "éVENTS"}); got == nil || got.ID != table.ID || got.Name.Last() != "Évents" {
		t.Fatalf("got %+v", got)
	}
	if entries, err := f.Begin().List(t.Context(), home); err != nil || len(entries) != 1 {
		t.Fatalf("listed %v, %v", entries, err)
	}
	if n := f.note(table); n.Version != 1 || n.Table.ID != table.ID || !n.Table.Name.Equal(table.Name) || !n.Dropped.IsZero() {
		t.Fatalf("note %+v", n)
	}
}

func TestSecondOpenIsRefused(t *testing.T) {
	if err := newFixture(t).open(); !sqlerr.HasClass(err, "DATA_DIRECTORY_LOCKED") {
		t.Fatal(err)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	f := newFixture(t)
	f.check(f.cfg.Store.Update(t.Context(), func(w Writer) error { return w.Set(formatKey, []byte("2")) }))
	f.check(f.Close())
	for range 2 { // the first refusal must release the file
		if err := f.open(); !sqlerr.HasClass(err, "CATALOG_FORMAT_TOO_NEW") {
			t.Fatal(err)
		}
	}
}

func TestChangesAreStagedUntilPublished(t *testing.T) {
	f := newFixture(t)
	tx := f.Begin()
	e := f.create(tx, KindManaged, home.Child("t"))
	if f.get(tx, e.Name) == nil || f.get(f.Begin(), e.Name) != nil {
		t.Fatal("a staged table must be seen by its own transaction alone")
	}
	fault := errors.New("disk full")
	if err := tx.Commit(t.Context(), func() error { return fault }); !errors.Is(err, fault) {
		t.Fatal(err)
	}
	tx.Rollback(t.Context())
	if f.get(f.Begin(), e.Name) != nil {
		t.Fatal("the name outlived a failed commit")
	}
	f.wantFiles(e, false)
}

func TestLoserOfARacePublishesNothing(t *testing.T) {
	schema := Name{DefaultCatalog, "s"}
	table := schema.Child("t")
	races := map[string]func(f *fixture, loser *Tx){
		"same name": func(f *fixture, loser *Tx) {
			f.create(loser, KindManaged, table)
			f.created(KindView, table)
		},
		"name taken between two looks": func(f *fixture, loser *Tx) {
			f.get(loser, table)
			f.created(KindView, table)
			f.get(loser, table)
			_, err := loser.List(f.t.Context(), schema)
			f.check(err)
			f.create(loser, KindManaged, table)
		},
		"schema dropped": func(f *fixture, loser *Tx) {
			f.create(loser, KindManaged, table)
			f.drop(schema, false)
		},
		"schema filled": func(f *fixture, loser *Tx) {
			f.check(loser.Drop(f.get(loser, schema), false))
			f.created(KindManaged, table)
		},
		"table replaced": func(f *fixture, loser *Tx) {
			loser.Rely(f.created(KindManaged, table))
			f.drop(table, false)
			f.created(KindManaged, table)
		},
	}
	for name, race := range races {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.created(KindSchema, schema)
			loser := f.Begin()
			race(f, loser)
			err := loser.Commit(t.Context(), func() error { return errors.New("published") })
			if !sqlerr.HasClass(err, "CONCURRENT_CATALOG_CHANGE") {
				t.Fatal(err)
			}
		})
	}
}

func TestFilesOfDroppedAndAbandonedTables(t *testing.T) {
	f := newFixture(t)
	live := f.created(KindManaged, home.Child("live"))
	kept := f.created(KindManaged, home.Child("kept"))
	purged := f.created(KindManaged, home.Child("purged"))
	external := f.created(KindExternal, home.Child("external"))
	crashed := f.create(f.Begin(), KindManaged, home.Child("crashed"))
	f.drop(kept.Name, false)
	f.drop(purged.Name, true)
	f.drop(external.Name, true)
	f.wantFiles(purged, false)

	f.now = f.now.Add(retention - time.Minute)
	f.restart()
	f.wantFiles(kept, true)
	if f.note(kept).Dropped.IsZero() {
		t.Fatal("the note does not say that the table was dropped")
	}

	f.now = f.now.Add(2 * time.Minute)
	f.restart()
	f.wantFiles(kept, false)
	f.wantFiles(crashed, false)
	f.wantFiles(external, true)
	f.wantFiles(live, true)
}
