package txn

import (
	"context"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

// repeating lands its first commit and says that the name is taken, as a repeated request does. Its next reads then fail.
type repeating struct {
	object.Store
	outage   int64
	repeated atomic.Bool
	failing  atomic.Int64
}

func (s *repeating) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	err := s.Store.PutIfAbsent(ctx, path, data)
	if err != nil || !strings.HasSuffix(path, ".json") || s.repeated.Swap(true) {
		return err
	}
	s.failing.Store(s.outage)
	return fs.ErrExist
}

func unlessFailing[T any](s *repeating, read func() (T, error)) (none T, err error) {
	if s.failing.Add(-1) >= 0 {
		return none, faulty.ErrInjected
	}
	return read()
}

func (s *repeating) Get(ctx context.Context, path string) ([]byte, error) {
	return unlessFailing(s, func() ([]byte, error) { return s.Store.Get(ctx, path) })
}

func (s *repeating) Stat(ctx context.Context, path string) (object.Info, error) {
	return unlessFailing(s, func() (object.Info, error) { return s.Store.Stat(ctx, path) })
}

func (s *repeating) List(ctx context.Context, dir, from string) ([]object.Info, error) {
	return unlessFailing(s, func() ([]object.Info, error) { return s.Store.List(ctx, dir, from) })
}

func TestARepeatedPutLosesNoRow(t *testing.T) { repeatedPutLosesNoRow(newFixture(t).tables("a", "b")) }

func repeatedPutLosesNoRow(f *fixture) {
	versions, files := map[string]int64{}, 2
	for _, tables := range [][]string{{"a"}, {"a", "b"}} {
		for _, outage := range []int64{0, 1, 2, 1000} {
			store := &repeating{Store: object.Local(), outage: outage}
			c := f.on(f.start(store))
			for _, table := range tables {
				f.check(c.insert(table))
				versions[table]++
				files++
			}
			if err := c.commit(); err != nil && (outage == 0 || sqlerr.From(err).State != sqlerr.OutcomeUnknown) {
				f.t.Errorf("%v with %d failed reads: %v", tables, outage, err)
			}
			store.failing.Store(0)
			for _, table := range tables {
				c.want(table, versions[table], versions[table]+1)
			}
			f.wantDataFiles(files)
		}
	}
}
