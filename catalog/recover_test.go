package catalog

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

func (f *fixture) file() string { return filepath.Join(f.dir, "catalog.db") }

func (f *fixture) backup() *Backup {
	f.now = f.now.Add(time.Second)
	b, err := f.Backup(f.t.Context())
	f.check(err)
	b, err = DecodeBackup("backup", b.Encode())
	f.check(err)
	f.now = f.now.Add(time.Second)
	return b
}

func (f *fixture) rename(from, to Name) {
	tx := f.Begin()
	f.check(tx.Rename(f.get(tx, from), to))
	f.check(f.commit(tx))
}

func (f *fixture) undrop(name Name) {
	tx := f.Begin()
	dropped, err := tx.Dropped(f.t.Context())
	f.check(err)
	f.check(tx.Undrop(dropped[slices.IndexFunc(dropped, func(d DroppedTable) bool { return d.Name.Equal(name) })], name))
	f.check(f.commit(tx))
}

func (f *fixture) lose() {
	f.check(f.Close())
	if f.shared == nil {
		f.check(os.Remove(f.file()))
	}
	f.openStore = newPlace(f.dir)
}

// tryRecover needs the catalog closed.
func (f *fixture) tryRecover(b *Backup, files object.Store) (*Outcome, error) {
	cfg := f.cfg
	store, err := f.openStore()
	f.check(err)
	defer store.Close()
	cfg.Store, cfg.Files = store, files
	return Recover(f.t.Context(), cfg, Recovery{Backup: b, Replacing: func(*Backup) error { return nil }})
}

func (f *fixture) recover(b *Backup) *Outcome {
	outcome, err := f.tryRecover(b, object.Local())
	f.check(err)
	f.check(f.open())
	return outcome
}

// wantNames lists the tables and views, and then the dropped tables.
func (f *fixture) wantNames(want string) {
	f.t.Helper()
	entries, err := f.Begin().Contents(f.t.Context(), nil)
	f.check(err)
	var names []string
	numbers := map[uint32]bool{}
	for _, e := range entries {
		if numbers[e.OID] = true; len(e.Name) == tableDepth {
			names = append(names, strings.TrimPrefix(e.Name.Dotted(), "deltasql.default."))
		}
	}
	dropped, err := f.Begin().Dropped(f.t.Context())
	f.check(err)
	for _, d := range dropped {
		names = append(names, "-"+d.Name.Last())
	}
	if got := strings.Join(names, " "); got != want || len(numbers) != len(entries) {
		f.t.Fatalf("the catalog has %q with %d numbers for %d entries, want %q", got, len(numbers), len(entries), want)
	}
}

func TestRestoreFollowsWhatHappenedSince(t *testing.T) {
	f := newFixture(t)
	var live []*Entry
	for _, name := range []string{"kept", "renamed", "x", "y", "undropped", "dropped", "purged"} {
		live = append(live, f.created(KindManaged, home.Child(name)))
	}
	f.created(KindView, home.Child("v"))
	f.drop(home.Child("undropped"), false)
	slow := f.Begin()
	live = append(live[:5], f.create(slow, KindManaged, home.Child("slow")))
	b := f.backup()

	f.check(f.commit(slow))
	f.undrop(home.Child("undropped"))
	f.drop(home.Child("dropped"), false)
	f.drop(home.Child("purged"), true)
	f.drop(home.Child("v"), false)
	f.created(KindCatalog, Name{"c"})
	f.created(KindSchema, Name{"c", "s"})
	f.rename(home.Child("renamed"), Name{"c", "s", "moved"})
	f.rename(home.Child("x"), home.Child("z"))
	f.rename(home.Child("y"), home.Child("x"))
	f.rename(home.Child("z"), home.Child("y"))
	live = append(live, f.created(KindManaged, home.Child("v")))
	f.lose()

	// Every retention in the backup has run out by now.
	f.now = f.now.Add(2 * retention)
	outcome := f.recover(b)
	f.wantNames("kept c.s.moved slow undropped v v_older_1 x y -dropped")
	if x := f.get(f.Begin(), home.Child("x")); x.ID != live[3].ID || outcome.Tables != 7 || len(outcome.Findings) != 9 {
		t.Errorf("x is %+v after %+v", x, outcome)
	}
	if f.get(f.Begin(), Name{"c", DefaultSchema}) == nil {
		t.Error("the catalog c has no default schema")
	}
	f.now = f.now.Add(2 * retention)
	f.restart()
	f.created(KindManaged, home.Child("next"))
	f.wantNames("kept c.s.moved next slow undropped v v_older_1 x y")
	for _, e := range live {
		f.wantFiles(e, true)
	}
}

func TestRebuild(t *testing.T) {
	f := newFixture(t)
	f.created(KindManaged, home.Child("t"))
	f.drop(home.Child("t"), false)
	original := f.created(KindManaged, home.Child("t"))
	f.created(KindView, home.Child("v"))
	unnamed := f.created(KindManaged, home.Child("unnamed"))
	f.check(os.WriteFile(f.Location(unnamed)+"/"+noteFile, []byte(`{"version":1,"tab`), 0o600))
	const copied, stray = "ffffffff-ffff-4fff-bfff-ffffffffffff", "00000000-0000-4000-8000-000000000000"
	f.check(os.CopyFS(f.Warehouse()+"/"+copied, os.DirFS(f.Location(original))))
	f.check(object.Local().Put(t.Context(), f.Warehouse()+"/"+stray+"/file", nil))

	f.check(f.Close())
	f.recover(nil)
	f.wantNames("t t_older_1 unnamed v -t")

	f.check(os.Remove(f.Location(unnamed) + "/" + noteFile))
	f.lose()
	if err := f.open(); !sqlerr.HasClass(err, "CATALOG_MISSING") {
		t.Fatal(err)
	}
	want := "t t_older_1 deltasql.lost_and_found.table_" + strings.ReplaceAll(unnamed.ID, "-", "_") + " -t"
	f.recover(nil)
	f.wantNames(want)
	f.check(f.Close())
	if again := f.recover(nil); len(again.Findings) != 1 || again.Findings[0].Subject != stray {
		t.Errorf("a second rebuild finds %+v", again.Findings)
	}
	f.wantNames(want)
	_, err := os.Stat(f.Warehouse() + "/" + stray + "/file")
	f.check(err)
}

func TestAnOldCopyOfTheStorePurgesNoLiveTable(t *testing.T) {
	f := newFixture(t)
	undropped := f.created(KindManaged, home.Child("undropped"))
	f.drop(undropped.Name, false)
	slow := f.Begin()
	created := f.create(slow, KindManaged, home.Child("created"))
	old, err := os.ReadFile(f.file())
	f.check(err)
	f.now = f.now.Add(time.Second)
	f.check(f.commit(slow))
	f.undrop(undropped.Name)
	f.check(f.Close())
	f.check(os.WriteFile(f.file(), old, 0o600))
	f.now = f.now.Add(2 * retention)
	f.check(f.open())
	f.wantFiles(undropped, true)
	f.wantFiles(created, true)
	f.check(f.Close())
	f.recover(nil)
	f.wantNames("created undropped")
}

type refusingPuts struct{ object.Store }

func (refusingPuts) Put(context.Context, string, []byte) error { return os.ErrPermission }

func TestANoteThatFailedIsWrittenAtTheNextStart(t *testing.T) {
	f := newFixture(t)
	e := f.created(KindManaged, home.Child("old"))
	f.cfg.Files = refusingPuts{f.cfg.Files}
	f.rename(e.Name, home.Child("new"))
	f.restart()
	if reminders, _ := f.stored(t.Context(), unnotedPrefix); f.note(e).Table.Name.Last() != "new" || len(reminders) > 0 {
		t.Errorf("the note is of %s, and %d reminders are left", f.note(e).Table.Name, len(reminders))
	}
}

func TestRecoveryIsWholeOrNothing(t *testing.T) {
	f := newFixture(t)
	f.created(KindManaged, home.Child("a"))
	b := f.backup()
	f.created(KindManaged, home.Child("b"))
	f.created(KindView, home.Child("v"))
	for n := 1; ; n++ {
		f.check(f.Close())
		_, err := f.tryRecover(b, faulty.New(object.Local(), n, faulty.Refused))
		if f.check(f.open()); err == nil {
			break
		}
		f.wantNames("a b v")
	}
	f.wantNames("a b")
}

func TestNewerNotesAndBackupsAreRefused(t *testing.T) {
	f := newFixture(t)
	e := f.created(KindManaged, home.Child("t"))
	b := f.backup()
	_, newerFile := DecodeBackup("backup", bytes.Replace(b.Encode(), []byte(`"version":1`), []byte(`"version":2`), 1))
	b.records[formatKey] = []byte("2")
	_, newerCatalog := DecodeBackup("backup", b.Encode())
	f.check(os.WriteFile(f.Location(e)+"/"+noteFile, []byte(`{"version":2,"table":7}`), 0o600))
	f.lose()
	if _, newerNote := f.tryRecover(nil, object.Local()); !isTooNew(newerFile) || !isTooNew(newerCatalog) || !isTooNew(newerNote) {
		t.Errorf("got %v, %v and %v", newerFile, newerCatalog, newerNote)
	}
}

func TestAnyDamageToABackupIsFound(t *testing.T) {
	text := newFixture(t).backup().Encode()
	for at := range text {
		changed := bytes.Clone(text)
		changed[at] ^= 1
		for _, bad := range [][]byte{changed, text[:at]} {
			if _, err := DecodeBackup("backup", bad); !sqlerr.HasClass(err, "BACKUP_DAMAGED") {
				t.Fatalf("at byte %d: %v", at, err)
			}
		}
	}
}

func TestADamagedRecordStopsABackupAndIsLeftOutOfARebuild(t *testing.T) {
	f := newFixture(t)
	e := f.created(KindManaged, home.Child("t"))
	f.check(f.cfg.Store.Update(t.Context(), func(w Writer) error { return w.Set(e.key(), []byte("{")) }))
	if _, err := f.Backup(t.Context()); !sqlerr.HasClass(err, Damaged) {
		t.Fatal(err)
	}
	f.check(f.Close())
	f.recover(nil)
	f.wantNames("t")
}

// Damage is either refused with the way out, or lies where it does no harm to the file's structure.
func TestADamagedFileNeverPanics(t *testing.T) {
	f := newFixture(t)
	tx := f.Begin()
	for i := range 100 {
		f.create(tx, KindView, home.Child(fmt.Sprint("view", i)))
	}
	f.check(f.commit(tx))
	f.check(f.Close())
	whole, err := os.ReadFile(f.file())
	f.check(err)
	used, page, random, refused := len(bytes.TrimRight(whole, "\x00")), os.Getpagesize(), rand.New(rand.NewPCG(1, 1)), 0
	for at := 0; at < used; at += page {
		zeroed, header, elements := bytes.Clone(whole), bytes.Clone(whole), bytes.Clone(whole)
		clear(zeroed[at : at+page])
		header[at+8+random.IntN(4)] ^= 0xff
		for i := range 64 {
			elements[at+16+i] = byte(random.Uint32())
		}
		for _, text := range [][]byte{whole[:at+100], zeroed, header, elements} {
			path := filepath.Join(t.TempDir(), "catalog.db")
			f.check(os.WriteFile(path, text, 0o600))
			store, err := OpenBolt(path)
			if err == nil {
				f.check(store.View(t.Context(), func(r Reader) error { _, err := r.Scan(""); return err }))
				f.check(store.Close())
			} else if refused++; !sqlerr.HasClass(err, Damaged) || !strings.Contains(sqlerr.From(err).Hint, "catalog restore") {
				t.Errorf("at byte %d: %v", at, err)
			}
		}
	}
	if refused < 2*used/page {
		t.Errorf("only %d damaged files of %d pages were refused", refused, used/page)
	}
}
