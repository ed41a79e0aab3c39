package engine

import (
	"context"

	"github.com/deltasql/deltasql/storage/object"
)

// The operations of an object store.
const (
	storeGet    = "get"
	storeStat   = "stat"
	storeList   = "list"
	storePut    = "put"
	storeDelete = "delete"
)

// countedStore counts the calls to an object store. Retries, and the parts of a long listing or upload, are below it.
type countedStore struct {
	object.Store
	calls *tally
}

func (s countedStore) Open(ctx context.Context, path string) (object.Reader, error) {
	r, err := s.Store.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return countedReader{r, s.calls}, nil
}

type countedReader struct {
	object.Reader
	calls *tally
}

func (r countedReader) ReadAt(p []byte, offset int64) (int, error) {
	r.calls.add(storeGet)
	return r.Reader.ReadAt(p, offset)
}

func (s countedStore) Get(ctx context.Context, path string) ([]byte, error) {
	s.calls.add(storeGet)
	return s.Store.Get(ctx, path)
}

func (s countedStore) Stat(ctx context.Context, path string) (object.Info, error) {
	s.calls.add(storeStat)
	return s.Store.Stat(ctx, path)
}

func (s countedStore) List(ctx context.Context, dir, from string) ([]object.Info, error) {
	s.calls.add(storeList)
	return s.Store.List(ctx, dir, from)
}

func (s countedStore) Create(ctx context.Context, path string) (object.Writer, error) {
	s.calls.add(storePut)
	return s.Store.Create(ctx, path)
}

func (s countedStore) Replace(ctx context.Context, path string) (object.Writer, error) {
	s.calls.add(storePut)
	return s.Store.Replace(ctx, path)
}

func (s countedStore) Put(ctx context.Context, path string, data []byte) error {
	s.calls.add(storePut)
	return s.Store.Put(ctx, path, data)
}

func (s countedStore) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	s.calls.add(storePut)
	return s.Store.PutIfAbsent(ctx, path, data)
}

func (s countedStore) Delete(ctx context.Context, path string) error {
	s.calls.add(storeDelete)
	return s.Store.Delete(ctx, path)
}
