package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/deltasql/deltasql/sql/exec/internal/colcache"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/inmemory"
)

const mib = 1 << 20

type memory struct {
	limit int64
	used  atomic.Int64
}

func (m *memory) TryTake(bytes int64) bool {
	if m.used.Add(bytes) <= m.limit {
		return true
	}
	m.Give(bytes)
	return false
}

func (m *memory) Give(bytes int64) { m.used.Add(-bytes) }

type fixture struct {
	bucket *inmemory.Store
	cache  *colcache.Cache
	memory memory
	file   colcache.FileKey
	data   []byte
}

func newFixture(t *testing.T, size, cacheBytes, memoryBytes int64) *fixture {
	x := &fixture{bucket: inmemory.New(), cache: colcache.New(cacheBytes), memory: memory{limit: memoryBytes},
		file: colcache.FileKey{Path: "s3://lake/file", Size: size}, data: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(x.data)
	if err := x.bucket.Put(t.Context(), x.file.Path, x.data); err != nil {
		t.Fatal(err)
	}
	x.bucket.TakeCounts()
	return x
}

func (x *fixture) fetcher(ctx context.Context) *Fetcher {
	return New(ctx, Config{Store: x.bucket, Cache: x.cache, Memory: &x.memory, Since: x.cache.Now(), MaxBytes: 1 << 30})
}

func (x *fixture) window(f *Fetcher, ahead int64, units ...[]object.Span) *Window {
	return f.NewWindow(Course{Units: len(units), AheadBytes: ahead, AheadUnits: 8,
		Plan: func(_ context.Context, unit int) []Read { return []Read{{x.file, units[unit]}} }})
}

func (x *fixture) read(ctx context.Context, f *Fetcher, span object.Span, miss func()) error {
	view := &View{Fetcher: f, Miss: miss, Key: func(string) colcache.FileKey { return x.file }, Wait: func(wait func()) error { wait(); return nil }}
	file, err := object.Open(object.WithOpener(ctx, view), x.bucket, x.file.Path)
	if err != nil {
		return err
	}
	got := make([]byte, span.Size())
	if _, err = file.ReadAt(got, span.Start); err == nil && !bytes.Equal(got, x.data[span.Start:span.End]) {
		return errors.New("wrong bytes")
	}
	return err
}

func TestNeighboursAreMergedAndHugeRangesSplit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newFixture(t, 12*mib, 0, 64*mib)
		f := x.fetcher(t.Context())
		defer f.Close()
		x.window(f, mib, []object.Span{{Start: 2000, End: 3000}, {End: 1000}, {Start: 2 * mib, End: 11 * mib}}).Start()
		synctest.Wait()
		if got := x.bucket.TakeCounts(); got.Requests != 1+3 || got.BytesRead != 3000+9*mib {
			t.Errorf("got %+v", got)
		}
	})
}

func TestWindowKeepsToItsSizeAndToMemory(t *testing.T) {
	var units [][]object.Span
	for i := range int64(6) {
		units = append(units, []object.Span{{Start: i * mib, End: (i + 1) * mib}})
	}
	for _, c := range []struct{ ahead, memory, want int64 }{{3 * mib, 64 * mib, 3 * mib}, {64 * mib, 2 * mib, 2 * mib}, {64 * mib, 0, 0}} {
		synctest.Test(t, func(t *testing.T) {
			x := newFixture(t, 6*mib, 0, c.memory)
			f := x.fetcher(t.Context())
			defer f.Close()
			x.window(f, c.ahead, units...).Start()
			synctest.Wait()
			if read := x.bucket.TakeCounts().BytesRead; read != c.want || x.memory.used.Load() != c.want {
				t.Errorf("%+v: read %d bytes and charged %d", c, read, x.memory.used.Load())
			}
			if f.Shed(); x.memory.used.Load() != 0 {
				t.Errorf("%+v: %d bytes were not shed", c, x.memory.used.Load())
			}
			if err := x.read(t.Context(), f, units[0][0], nil); err != nil {
				t.Error(err)
			}
		})
	}
}

type refuser struct{}

func (refuser) Check(string, object.Access) error { return errors.ErrUnsupported }

func TestGuardIsAskedAboutCachedBytes(t *testing.T) {
	x := newFixture(t, 100, mib, mib)
	f := x.fetcher(t.Context())
	defer f.Close()
	if err := x.read(t.Context(), f, object.Span{End: 100}, nil); err != nil {
		t.Fatal(err)
	}
	if err := x.read(object.WithGuard(t.Context(), refuser{}), f, object.Span{End: 100}, nil); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestStatementsReadOverlappingRangesAtOnce(t *testing.T) {
	const size = 6 * mib
	x := newFixture(t, size, 3*mib, 4*mib)
	var statements sync.WaitGroup
	for seed := range uint64(8) {
		statements.Go(func() {
			random, units := rand.New(rand.NewPCG(seed, 0)), make([][]object.Span, 100)
			for i := range 3 * len(units) {
				start := random.Int64N(size)
				units[i/3] = append(units[i/3], object.Span{Start: start, End: min(start+1+random.Int64N(1<<random.IntN(21)), size)})
			}
			f := x.fetcher(t.Context())
			defer f.Close()
			w := x.window(f, mib, units...)
			for i, spans := range units {
				w.Begin(i)
				for _, span := range spans {
					if err := x.read(t.Context(), f, span, func() { w.Need(t.Context(), i) }); err != nil {
						t.Errorf("seed %d, %v: %v", seed, span, err)
					}
					if random.IntN(20) == 0 {
						f.Shed()
					}
				}
				w.End(i)
			}
		})
	}
	statements.Wait()
	if x.cache.Resize(0); x.memory.used.Load() != 0 || x.cache.Bytes() != 0 {
		t.Errorf("%d bytes are still charged, and %d cached", x.memory.used.Load(), x.cache.Bytes())
	}
}

var errDropped = fmt.Errorf("GET: %w", io.EOF)

// hangingUp drops the connection in the middle of each read.
type hangingUp struct{ object.Store }

func (s hangingUp) Open(context.Context, string) (object.Reader, error) { return s, nil }
func (hangingUp) ReadAt(p []byte, _ int64) (int, error)                 { return len(p) / 2, errDropped }
func (hangingUp) Close() error                                          { return nil }

func TestADroppedConnectionIsNotTheEndOfAFile(t *testing.T) {
	x := newFixture(t, mib, 8*mib, 64*mib)
	broken := New(t.Context(), Config{Store: hangingUp{x.bucket}, Cache: x.cache, Memory: &x.memory, Since: x.cache.Now(), MaxBytes: 1 << 30})
	defer broken.Close()
	if err := x.read(t.Context(), broken, object.Span{End: mib}, func() {}); !errors.Is(err, errDropped) {
		t.Errorf("got %v", err)
	}
}
