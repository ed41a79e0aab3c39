package delta

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

var idTable = Definition{Fields: []types.Field{field("id", types.BigInt)}}

// must panics on an error, which fails the test with a stack.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLogs() *Logs { return NewLogs(object.Local()) }

func tempLocation(t testing.TB) string { return filepath.ToSlash(t.TempDir()) + "/a table" }

func batch(cols ...*vector.Vector) *vector.Batch { return &vector.Batch{Len: cols[0].Len, Cols: cols} }

func ids(values ...int64) *vector.Batch { return batch(vector.Of(types.BigInt, values...)) }

func stage(t testing.TB, logs *Logs, s *Snapshot, batches ...*vector.Batch) (*Snapshot, error) {
	w := logs.NewWriter(t.Context(), s)
	for _, b := range batches {
		if err := w.Write(b); err != nil {
			w.Abort()
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		w.Abort()
		return nil, err
	}
	return s.Append(w.Files()), nil
}

func commit(t testing.TB, logs *Logs, s *Snapshot) (int64, error) {
	return logs.Commit(t.Context(), s, CommitOptions{Operation: s.WriteOperation(!s.OnlyAppends())})
}

func create(t testing.TB, logs *Logs, location string, def Definition, batches ...*vector.Batch) *Snapshot {
	must(commit(t, logs, must(stage(t, logs, must(Absent(location).Define(def)), batches...))))
	return must(logs.Latest(t.Context(), location))
}

func insert(t testing.TB, logs *Logs, location string, b *vector.Batch) error {
	s, err := logs.Latest(t.Context(), location)
	if err == nil {
		s, err = stage(t, logs, s, b)
	}
	if err == nil {
		_, err = commit(t, logs, s)
	}
	return err
}

func readColumn(t testing.TB, file File, f types.Field) *vector.Vector {
	pf := must(parquet.Open(t.Context(), object.Local(), file.Path, file.Size))
	b := vector.NewBuilder(nil, f.Type, 0)
	for g := range pf.NumRowGroups() {
		r := must(pf.ReadRowGroup(t.Context(), g, []types.Field{f}))
		b.Append(must(r.Read(nil, 0, int(pf.RowGroupRows(g)), nil)))
		r.Close()
	}
	return b.Vector()
}

func readIDs(t testing.TB, s *Snapshot) (all []int64) {
	for i := range s.NumFiles() {
		all = append(all, vector.Values[int64](readColumn(t, s.File(i), idTable.Fields[0]))...)
	}
	slices.Sort(all)
	return all
}

func wantIDs(t testing.TB, s *Snapshot, want ...int64) {
	t.Helper()
	if got := readIDs(t, s); !slices.Equal(got, want) {
		t.Fatalf("version %d has %v, want %v", s.Version(), got, want)
	}
}

func wantClass(t testing.TB, err error, class string) {
	t.Helper()
	if class == "" && err != nil || class != "" && !sqlerr.HasClass(err, class) {
		t.Fatalf("got error %v, want class %q", err, class)
	}
}

func upTo(n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(i)
	}
	return values
}

func setDomain(s *Snapshot, name, configuration string) *Snapshot {
	return s.withDomain(domainMetadata{Domain: name, Configuration: configuration}, "domainMetadata")
}
