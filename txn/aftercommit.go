package txn

import (
	"slices"

	"github.com/deltasql/deltasql/storage/delta"
)

// sequel is something to do once a write has committed.
type sequel struct {
	key string
	run func()
}

// AfterCommit has run called when the write has been committed, and never if it is undone. Of the
// calls with one key for one table, a transaction makes only the first. Call it before Stage.
func (w *Write) AfterCommit(key string, run func()) { w.sequels = append(w.sequels, sequel{key, run}) }

func (tab *table) addSequels(added []sequel) {
	for _, s := range added {
		if !slices.ContainsFunc(tab.sequels, func(other sequel) bool { return other.key == s.key }) {
			tab.sequels = append(tab.sequels, s)
		}
	}
}

// noteGrowth remembers a committed table if auto compaction may follow.
func (t *Txn) noteGrowth(tab *table) {
	switch tab.operation.Name {
	case "OPTIMIZE", "REORG", "RESTORE", "CLONE":
	default:
		if len(tab.files) > 0 {
			t.grown = slices.DeleteFunc(t.grown, func(s *delta.Snapshot) bool { return s.Location() == tab.snapshot.Location() })
			t.grown = append(t.grown, tab.snapshot)
		}
	}
}

// TakeGrown returns the tables that commits have written rows to since the last call.
func (t *Txn) TakeGrown() (tables []*delta.Snapshot) {
	tables, t.grown = t.grown, nil
	return tables
}
