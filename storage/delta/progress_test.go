package delta

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/types"
)

const testKey = "a/key"

func progressTable(t *testing.T) (*Logs, *Snapshot) {
	logs, location := newLogs(), tempLocation(t)
	create(t, logs, location, Definition{Fields: []types.Field{{Name: "id", Type: types.BigInt}}, Properties: map[string]string{txnRetentionProperty: "interval 0 seconds"}})
	return logs, latest(t, location)
}

func withRecord(t *testing.T, logs *Logs, s *Snapshot, record string, keep bool) *Snapshot {
	t.Helper()
	next, _, err := logs.WriteProgress(t.Context(), s, testKey, []byte(record), keep)
	return must(next, err)
}

func committed(t *testing.T, logs *Logs, s *Snapshot) *Snapshot {
	t.Helper()
	must(commit(t, logs, s))
	return latest(t, s.location)
}

func wantRecords(t *testing.T, s *Snapshot, want string) {
	t.Helper()
	if got := string(bytes.Join(must(newLogs().Progress(t.Context(), s, testKey)), []byte(" "))); got != want {
		t.Fatalf("the records are %.100q, want %.100q", got, want)
	}
}

func vacuumProgress(t *testing.T, logs *Logs, s *Snapshot, cutoff time.Time) (left int) {
	t.Helper()
	must(0, logs.Vacuum(t.Context(), s, cutoff, false, func(g *Garbage) error {
		for _, file := range g.Files {
			must(0, os.Remove(file))
		}
		return nil
	}))
	return len(must(os.ReadDir(s.location + "/" + progressDir)))
}

func TestProgressCountsOnlyOnceCommitted(t *testing.T) {
	logs, s := progressTable(t)
	withRecord(t, logs, s, "crashed", true)
	winner, loser := withRecord(t, logs, s, "won", true), withRecord(t, logs, s, "lost", true)
	replacement := must(s.Define(s.Definition()))
	s = committed(t, logs, winner)
	for _, late := range []*Snapshot{loser, replacement} {
		_, err := commit(t, logs, late)
		wantClass(t, err, "DELTA_CONCURRENT_TRANSACTION")
	}
	want := "won"
	// These pass a checkpoint, which must not let the progress expire.
	for i := range 11 {
		s, want = committed(t, logs, withRecord(t, logs, s, fmt.Sprint(i), true)), want+fmt.Sprint(" ", i)
	}
	wantRecords(t, s, want)
	s = committed(t, logs, withRecord(t, logs, s, "alone", false))
	wantRecords(t, s, "alone")
	wantRecords(t, committed(t, logs, must(s.Define(s.Definition()))), "")
}

func TestProgressIsVacuumedAndRestored(t *testing.T) {
	logs, empty := progressTable(t)
	first := committed(t, logs, withRecord(t, logs, empty, "a", true))
	second := committed(t, logs, withRecord(t, logs, first, "b", true))
	for _, f := range must(os.ReadDir(first.location + "/" + progressDir)) {
		age(t, first.location+"/"+progressDir+"/"+f.Name())
	}
	for version := range int64(3) {
		age(t, first.location+"/"+LogDir+"/"+commitName(version))
	}
	s := committed(t, logs, withRecord(t, logs, latest(t, first.location), "c", true))
	if left := vacuumProgress(t, logs, s, time.Now().Add(-time.Hour)); left != 2 {
		t.Fatalf("%d files are left, want the latest and the one that was selected at the cutoff", left)
	}
	wantRecords(t, second, "a b")
	s = committed(t, logs, must(logs.RestoreProgress(t.Context(), s, first)))
	wantRecords(t, s, "a")
	if left := vacuumProgress(t, logs, s, time.Now().Add(time.Hour)); left != 1 {
		t.Fatalf("%d files are left, want 1", left)
	}
	_, err := logs.RestoreProgress(t.Context(), s, second)
	wantClass(t, err, "PROGRESS_NOT_FOUND")
	wantRecords(t, committed(t, logs, must(logs.RestoreProgress(t.Context(), s, empty))), "")
}

func TestProgressCostIsNotQuadratic(t *testing.T) {
	const loads, size = 128, 8 << 10
	logs, s := progressTable(t)
	var records []string
	for i := range loads {
		records = append(records, fmt.Sprintf("%0*d", size, i))
		s = withRecord(t, logs, s, records[i], true)
	}
	written := int64(0)
	for _, f := range must(os.ReadDir(s.location + "/" + progressDir)) {
		written += must(f.Info()).Size()
	}
	s = committed(t, logs, s)
	if left := vacuumProgress(t, logs, s, time.Now().Add(time.Hour)); left > 7 || written > 7*loads*size {
		t.Fatalf("%d bytes were written, and %d files are needed", written, left)
	}
	wantRecords(t, s, strings.Join(records, " "))
}

func TestUnreadableProgressIsRefused(t *testing.T) {
	logs, s := progressTable(t)
	s = withRecord(t, logs, s, "record", true)
	file := s.location + "/" + progressFile(testKey, s.progressNumber(testKey))
	data := must(os.ReadFile(file))
	for changed, class := range map[string]string{
		string(data[:len(data)-1]): "PROGRESS_DAMAGED", "": "PROGRESS_DAMAGED", `{"version":2,"parent":[]}`: "PROGRESS_TOO_NEW",
	} {
		must(0, os.WriteFile(file, []byte(changed), 0o666))
		_, err := logs.Progress(t.Context(), s, testKey)
		wantClass(t, err, class)
	}
}
