// Package fetch reads files of object stores in few requests: merged, in parallel and ahead of need.
package fetch

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/sql/exec/internal/colcache"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

const (
	// Ranges this close are one request, since the bytes between them take less time than another would.
	maxGapBytes = 128 << 10
	// A longer range is several requests, since one connection is slow.
	maxRequestBytes = 4 << 20
	// maxRequests bounds those that one statement has under way ahead of need.
	maxRequests = 64
)

// Memory is where bytes are charged from their request until their last use.
type Memory interface {
	// TryTake never waits.
	TryTake(bytes int64) bool
	Give(bytes int64)
}

// Config is what a Fetcher works with.
type Config struct {
	Store  object.Store
	Cache  *colcache.Cache
	Memory Memory
	// Since is the cache's clock when the statement began.
	Since int64
	// MaxBytes bounds what is held at one time.
	MaxBytes int64
}

// Fetcher makes the requests of one statement. It is safe for concurrent use.
type Fetcher struct {
	config  Config
	ctx     context.Context
	cancel  context.CancelFunc
	slots   chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	pieces map[colcache.FileKey][]*piece
	leases map[*lease]struct{}
	held   int64
	closed bool
}

// piece is one request. It moves to the cache once it has arrived and has no users.
type piece struct {
	object.Span
	file   colcache.FileKey
	cancel context.CancelFunc
	// done is closed once data and err are set. data is short if the file is.
	done chan struct{}
	data []byte
	err  error

	// These are guarded by the fetcher's lock.
	users   int
	charged int64
	arrived bool
}

// Read is ranges of one file, in any order.
type Read struct {
	File  colcache.FileKey
	Spans []object.Span
}

// lease keeps pieces for those who are yet to read them.
type lease struct{ pieces []*piece }

// New returns a fetcher whose requests end with ctx. The caller must close it.
func New(ctx context.Context, config Config) *Fetcher {
	ctx, cancel := context.WithCancel(ctx)
	return &Fetcher{config: config, ctx: ctx, cancel: cancel, slots: make(chan struct{}, maxRequests),
		pieces: map[colcache.FileKey][]*piece{}, leases: map[*lease]struct{}{}}
}

// Go runs work that only makes the statement faster, so its faults are left for those who need its result to meet.
func (f *Fetcher) Go(work func(ctx context.Context)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.running.Go(func() {
			defer sqlerr.Recover(new(error))
			work(f.ctx)
		})
	}
}

// Close stops all requests, and leaves what has arrived to the cache.
func (f *Fetcher) Close() {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	f.cancel()
	f.running.Wait()
	f.Shed()
}

// Shed lets go of all that was read ahead. Reading can go on.
func (f *Fetcher) Shed() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for l := range f.leases {
		f.endLease(l, true)
	}
}

// hold requests what is neither cached nor under way, and adds it all to l. It returns the bytes that it
// requested, or false if they would take the statement past most.
func (f *Fetcher) hold(l *lease, reads []Read, most int64, meter *object.Meter) (size int64, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var shared, fresh []*piece
	for _, read := range reads {
		var missing []object.Span
		for _, span := range merge(read.Spans, 0) {
			for at := span.Start; at < span.End; {
				p, cached, next := f.find(read.File, at)
				if p != nil {
					shared, at = append(shared, p), p.End
				} else if cached != nil {
					at += int64(len(cached))
				} else {
					missing, at = append(missing, object.Span{Start: at, End: min(next, span.End)}), next
				}
			}
		}
		for _, span := range split(merge(missing, maxGapBytes)) {
			fresh, size = append(fresh, &piece{Span: span, file: read.File, charged: span.Size()}), size+span.Size()
		}
	}
	if f.closed || size > 0 && (f.held+size > most || !f.config.Memory.TryTake(size)) {
		return 0, false
	}
	f.held += size
	for _, p := range fresh {
		f.start(p, meter)
	}
	for _, p := range append(shared, fresh...) {
		p.users++
		l.pieces = append(l.pieces, p)
	}
	f.leases[l] = struct{}{}
	return size, true
}

// find returns the piece or the cached bytes at an offset, or else where the next of either begins.
func (f *Fetcher) find(file colcache.FileKey, offset int64) (_ *piece, cached []byte, next int64) {
	next = math.MaxInt64
	for _, p := range f.pieces[file] {
		if p.Start > offset {
			next = min(next, p.Start)
		} else if offset < p.End {
			return p, nil, 0
		}
	}
	cached, nextCached := f.config.Cache.Stored(file, offset)
	return nil, cached, min(next, nextCached)
}

// start makes the request. The caller holds mu.
func (f *Fetcher) start(p *piece, meter *object.Meter) {
	ctx, cancel := context.WithCancel(object.WithMeter(f.ctx, meter))
	p.cancel, p.done = cancel, make(chan struct{})
	f.pieces[p.file] = append(f.pieces[p.file], p)
	queues := p.charged > 0
	f.running.Go(func() {
		defer cancel()
		p.data, p.err = f.request(ctx, p, queues)
		f.mu.Lock()
		defer f.mu.Unlock()
		p.arrived = true
		f.retireIfUnused(p)
		close(p.done)
	})
}

func (f *Fetcher) request(ctx context.Context, p *piece, queues bool) (_ []byte, err error) {
	defer sqlerr.Recover(&err)
	if queues {
		select {
		case f.slots <- struct{}{}:
			defer func() { <-f.slots }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	file, err := f.config.Store.Open(ctx, p.file.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, p.Size())
	switch n, err := file.ReadAt(data, p.Start); {
	case n == len(data):
		return data, nil
	case err == io.EOF: //nolint:errorlint // a failure can wrap it
		return bytes.Clone(data[:n]), nil
	default:
		return nil, err
	}
}

// release ends a lease. Unless it is abandoned, requests that are under way go on, for the cache.
func (f *Fetcher) release(l *lease, abandon bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endLease(l, abandon)
}

func (f *Fetcher) endLease(l *lease, abandon bool) {
	for _, p := range l.pieces {
		if p.users--; p.users == 0 && abandon && !p.arrived {
			p.cancel()
			f.unlist(p)
		}
		f.retireIfUnused(p)
	}
	l.pieces = nil
	delete(f.leases, l)
}

func (f *Fetcher) retireIfUnused(p *piece) {
	if p.users > 0 || !p.arrived {
		return
	}
	f.unlist(p)
	if p.charged > 0 {
		f.config.Memory.Give(p.charged)
		f.held, p.charged = f.held-p.charged, 0
	}
	f.config.Cache.KeepStored(p.file, p.Start, p.data, f.config.Since)
}

func (f *Fetcher) unlist(p *piece) {
	f.pieces[p.file] = slices.DeleteFunc(f.pieces[p.file], func(other *piece) bool { return other == p })
	if len(f.pieces[p.file]) == 0 {
		delete(f.pieces, p.file)
	}
}
