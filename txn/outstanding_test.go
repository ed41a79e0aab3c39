package txn

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

func TestOnlyWhatATableStillAwaitsIsOutstanding(t *testing.T) {
	f := newFixture(t).tables("a", "b")
	store, puts := &faulty.Interrupted{Store: object.Local()}, 0
	c := f.on(f.start(store))
	store.Before = func() error {
		if puts++; puts > 1 {
			return errors.New("the disk is gone")
		}
		return nil
	}
	f.check(errors.Join(c.insert("a"), c.insert("b"), c.commit()))
	intents, err := f.catalog.Intents(t.Context())
	if f.check(err); len(intents) != 1 {
		t.Fatalf("%d intents", len(intents))
	}
	wantParts := func(want int) {
		t.Helper()
		for _, record := range intents {
			left, err := Outstanding(t.Context(), delta.NewLogs(object.Local()), f.catalog.Warehouse(), record)
			f.check(err)
			if j, _ := decodeJoint("", left); j == nil && want > 0 || j != nil && len(j.Parts) != want {
				t.Fatalf("%s is outstanding, want %d parts", left, want)
			}
		}
	}
	wantParts(1)

	// A copy of the tables from before the transaction lacks its files.
	files, _ := filepath.Glob(f.catalog.Warehouse() + "/*/*.parquet")
	for _, file := range files {
		f.check(os.Rename(file, file+".away"))
	}
	wantParts(0)
	for _, file := range files {
		f.check(os.Rename(file+".away", file))
	}

	after := f.begin(Modes{})
	after.want("a", 1, 2)
	after.want("b", 1, 2)
	wantParts(0)
}
