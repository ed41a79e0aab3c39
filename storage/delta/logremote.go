package delta

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

const (
	// Files of a remote log are fetched this far ahead of the one that is being read.
	aheadFiles, aheadBytes = 64, 32 << 20
	// A larger file is fetched in parts of partBytes, and one beyond maxFetchedBytes only as it is read.
	partBytes, maxFetchedBytes = 4 << 20, 256 << 20
)

// remote reports whether the log is in an object store, where each request is a long wait.
func (l *tableLog) remote() bool { return object.IsURL(l.location) }

// listAllAside begins to list a remote log from its start, which is needed if _last_checkpoint is
// missing. The caller must call stop.
func (l *tableLog) listAllAside(ctx context.Context) (all func() (*logFiles, error), done <-chan struct{}, stop func()) {
	if !l.remote() {
		return func() (*logFiles, error) { return l.list(ctx, 0) }, nil, func() {}
	}
	return aside(ctx, func(ctx context.Context) (*logFiles, error) { return l.list(ctx, 0) })
}

// aside runs work on a goroutine of its own. result waits for it, and stop cancels it and waits.
func aside[T any](ctx context.Context, work func(context.Context) (T, error)) (result func() (T, error), done <-chan struct{}, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	var value T
	var err error
	go func() {
		defer close(ended)
		defer sqlerr.Recover(&err)
		value, err = work(ctx)
	}()
	return func() (T, error) { <-ended; return value, err }, ended, func() { cancel(); <-ended }
}

// listFromHint lists from a version on, unless the listing of the whole log ends first, which it reports as nil.
func (l *tableLog) listFromHint(ctx context.Context, from int64, allDone <-chan struct{}) (*logFiles, error) {
	if allDone == nil {
		return l.list(ctx, from)
	}
	select {
	case <-allDone:
		return nil, nil
	default:
	}
	recent, done, stop := aside(ctx, func(ctx context.Context) (*logFiles, error) { return l.list(ctx, from) })
	defer stop()
	select {
	case <-allDone:
		return nil, nil
	case <-done:
		return recent()
	}
}

// filesAhead fetches files of a remote log before they are read, which must be in about their order.
// It is an object.Opener.
type filesAhead struct {
	ctx   context.Context
	log   *tableLog
	outer *filesAhead

	mu      sync.Mutex
	files   []object.Info
	places  map[string]int
	results []func() ([]byte, error)
	stops   []func()
	// The files before passed are no longer held. held is the size of the rest that have been asked for.
	passed int
	held   int64
}

type aheadKey struct{}

// readingAhead returns a context in which get and parquet.Open find files fetched. The caller must call stop.
func (l *tableLog) readingAhead(ctx context.Context, files []object.Info) (_ context.Context, stop func()) {
	if !l.remote() {
		return ctx, func() {}
	}
	a := &filesAhead{ctx: ctx, log: l, places: map[string]int{}}
	a.outer, _ = ctx.Value(aheadKey{}).(*filesAhead)
	for _, file := range files {
		if path := l.file(file.Name); file.Size <= maxFetchedBytes && !a.has(path) {
			a.places[path], a.files = len(a.files), append(a.files, file)
		}
	}
	a.advance(0)
	return object.WithOpener(context.WithValue(ctx, aheadKey{}, a), a), func() {
		for _, stop := range a.stops[a.passed:] {
			stop()
		}
	}
}

func (a *filesAhead) has(path string) bool {
	if a == nil {
		return false
	}
	_, listed := a.places[path]
	return listed || a.outer.has(path)
}

// advance lets go of the files before one, and asks for that one and as many more as there is room for.
func (a *filesAhead) advance(to int) {
	for ; a.passed < to; a.passed++ {
		if a.passed == len(a.results) {
			a.results, a.stops = append(a.results, nil), append(a.stops, nil)
			continue
		}
		a.stops[a.passed]()
		a.results[a.passed], a.stops[a.passed], a.held = nil, nil, a.held-a.files[a.passed].Size
	}
	for _, file := range a.files[len(a.results):] {
		if next := len(a.results); next > to && (next-to >= aheadFiles || a.held+file.Size > aheadBytes) {
			return
		}
		result, _, stop := aside(a.ctx, func(ctx context.Context) ([]byte, error) { return a.log.getInParts(ctx, file) })
		a.results, a.stops, a.held = append(a.results, result), append(a.stops, stop), a.held+file.Size
	}
}

// take returns a function that waits for a file, or nil if it is not to be had here. a may be nil.
func (a *filesAhead) take(path string) func() ([]byte, error) {
	if a == nil {
		return nil
	}
	place, listed := a.places[path]
	if !listed {
		return a.outer.take(path)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.advance(max(place, a.passed))
	return a.results[place]
}

// Open implements object.Opener.
func (a *filesAhead) Open(_ context.Context, path string) object.Reader {
	if result := a.take(path); result != nil {
		return fetchedFile(result)
	}
	return nil
}

type fetchedFile func() ([]byte, error)

func (f fetchedFile) Close() error { return nil }

func (f fetchedFile) ReadAt(p []byte, offset int64) (int, error) {
	data, err := f()
	if err != nil {
		return 0, err
	}
	return bytes.NewReader(data).ReadAt(p, offset)
}

// get reads a whole file of the log, which the caller must not change.
func (l *tableLog) get(ctx context.Context, name string) ([]byte, error) {
	ahead, _ := ctx.Value(aheadKey{}).(*filesAhead)
	if result := ahead.take(l.file(name)); result != nil {
		return result()
	}
	return l.store.Get(ctx, l.file(name))
}

func (l *tableLog) getInParts(ctx context.Context, file object.Info) ([]byte, error) {
	path := l.file(file.Name)
	if file.Size <= partBytes {
		return l.store.Get(ctx, path)
	}
	in, err := l.store.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data := make([]byte, file.Size)
	parts := slices.Collect(slices.Chunk(data, partBytes))
	return data, object.Each(ctx, path, len(parts), func(_ context.Context, i int) error {
		n, err := in.ReadAt(parts[i], int64(i)*partBytes)
		if n == len(parts[i]) {
			return nil
		} else if err == io.EOF { //nolint:errorlint // a failure can wrap it
			return errors.New("it is shorter than when it was listed")
		}
		return err
	})
}

// toLoad returns the files that rebuild a version from a checkpoint, in the order that they are read.
func (f *logFiles) toLoad(start checkpointFiles, version int64) []object.Info {
	shortest := *f
	shortest.prefersCompactions = true
	route, _ := shortest.route(start.version+1, version)
	files := slices.Concat(start.parts, route)
	if f.checksums[version] {
		files = append(files, object.Info{Name: checksumName(version)})
	}
	return files
}
