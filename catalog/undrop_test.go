package catalog

import (
	"testing"
	"time"
)

func TestUndropWithinTheRetention(t *testing.T) {
	f := newFixture(t)
	back, lost := f.created(KindManaged, home.Child("back")), f.created(KindManaged, home.Child("lost"))
	f.drop(lost.Name, false)
	f.now = f.now.Add(time.Hour)
	f.drop(back.Name, false)
	f.create(f.Begin(), KindManaged, home.Child("uncommitted"))
	f.now = f.now.Add(retention - time.Minute)

	winner, loser := f.Begin(), f.Begin()
	for name, tx := range map[string]*Tx{"back": winner, "twin": loser} {
		dropped, err := tx.Dropped(t.Context())
		if err != nil || len(dropped) != 1 || dropped[0].ID != back.ID {
			t.Fatalf("listed %v, %v", dropped, err)
		}
		f.check(tx.Undrop(dropped[0], home.Child(name)))
	}
	f.check(f.commit(winner))
	if f.commit(loser) == nil {
		t.Fatal("one table came back twice")
	}

	f.now = f.now.Add(2 * retention)
	f.restart()
	f.wantFiles(back, true)
	f.wantFiles(lost, false)
	if !f.note(back).Dropped.IsZero() {
		t.Fatal("the note still says that the table was dropped")
	}
}
