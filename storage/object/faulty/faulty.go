// Package faulty has a store and a disk whose operations tests can fail one by one.
package faulty

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/deltasql/deltasql/storage/object"
)

// ErrInjected is the cause of every failure that a Store makes up.
var ErrInjected = errors.New("injected fault")

// Fault is the way in which an operation fails. Only puts tell the kinds apart.
type Fault uint8

// The faults.
const (
	Refused       Fault = iota // nothing happens, and the error says so
	UnknownLost                // nothing happens, and the error is object.ErrOutcomeUnknown
	UnknownLanded              // the put lands, and the error is object.ErrOutcomeUnknown
)

// Store fails one operation of the store that it wraps.
type Store struct {
	inner object.Store
	fault Fault
	left  atomic.Int64
}

// New returns a store whose n-th operation, counting from 1, fails. Reads of an open file are not counted.
func New(inner object.Store, n int, fault Fault) *Store {
	s := &Store{inner: inner, fault: fault}
	s.left.Store(int64(n))
	return s
}

// Fired reports whether the failing operation has been reached.
func (s *Store) Fired() bool { return s.left.Load() <= 0 }

func (s *Store) fails() bool { return s.left.Add(-1) == 0 }

// Open implements object.Store.
func (s *Store) Open(ctx context.Context, path string) (object.Reader, error) {
	if s.fails() {
		return nil, ErrInjected
	}
	return s.inner.Open(ctx, path)
}

// Get implements object.Store.
func (s *Store) Get(ctx context.Context, path string) ([]byte, error) {
	if s.fails() {
		return nil, ErrInjected
	}
	return s.inner.Get(ctx, path)
}

// Stat implements object.Store.
func (s *Store) Stat(ctx context.Context, path string) (object.Info, error) {
	if s.fails() {
		return object.Info{}, ErrInjected
	}
	return s.inner.Stat(ctx, path)
}

// List implements object.Store.
func (s *Store) List(ctx context.Context, dir, from string) ([]object.Info, error) {
	if s.fails() {
		return nil, ErrInjected
	}
	return s.inner.List(ctx, dir, from)
}

// Create implements object.Store.
func (s *Store) Create(ctx context.Context, path string) (object.Writer, error) {
	return s.start(func() (object.Writer, error) { return s.inner.Create(ctx, path) })
}

// Replace implements object.Store.
func (s *Store) Replace(ctx context.Context, path string) (object.Writer, error) {
	return s.start(func() (object.Writer, error) { return s.inner.Replace(ctx, path) })
}

func (s *Store) start(do func() (object.Writer, error)) (object.Writer, error) {
	if s.fails() {
		return nil, ErrInjected
	}
	w, err := do()
	if err != nil {
		return nil, err
	}
	return writer{w, s}, nil
}

// Put implements object.Store.
func (s *Store) Put(ctx context.Context, path string, data []byte) error {
	return s.put(func() error { return s.inner.Put(ctx, path, data) })
}

// PutIfAbsent implements object.Store.
func (s *Store) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return s.put(func() error { return s.inner.PutIfAbsent(ctx, path, data) })
}

func (s *Store) put(do func() error) error {
	if !s.fails() {
		return do()
	}
	switch s.fault {
	case Refused:
		return ErrInjected
	case UnknownLanded:
		_ = do()
	}
	return fmt.Errorf("%w: %w", object.ErrOutcomeUnknown, ErrInjected)
}

// Delete implements object.Store.
func (s *Store) Delete(ctx context.Context, path string) error {
	if s.fails() {
		return ErrInjected
	}
	return s.inner.Delete(ctx, path)
}

type writer struct {
	object.Writer
	store *Store
}

func (w writer) Write(p []byte) (int, error) {
	if w.store.fails() {
		n, _ := w.Writer.Write(p[:len(p)/2])
		return n, ErrInjected
	}
	return w.Writer.Write(p)
}

func (w writer) Commit() (object.Info, error) {
	if w.store.fails() {
		w.Abort()
		return object.Info{}, ErrInjected
	}
	return w.Writer.Commit()
}

// Sync implements object.Store.
func (s *Store) Sync(ctx context.Context, dir string) error {
	if s.fails() {
		return ErrInjected
	}
	return s.inner.Sync(ctx, dir)
}
