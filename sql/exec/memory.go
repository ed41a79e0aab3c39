package exec

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/storage/spill"
)

// forcedRoom is an operator's room when everything is made to spill.
const forcedRoom = 4 << 10

// account is one statement's part of the budget, and its spill files.
type account struct {
	budget *budget
	ctx    context.Context
	// workers counts those that have a turn or wait for one.
	workers atomic.Int32
	// largeRows has a token while a worker evaluates a row that needs much of the budget.
	largeRows chan struct{}

	// These are guarded by the budget's lock.
	used, granted int64
	blocked       int
	idleSince     time.Time

	ahead readAhead

	filesMu sync.Mutex
	files   []*spill.File
}

// reserve takes bytes from the budget, or gives them back if negative.
func (a *account) reserve(operator string, bytes int) error {
	if bytes > 0 && a.ahead.existing() != nil && !a.budget.fitsNow(a, int64(bytes)) {
		a.ahead.shed()
	}
	return a.budget.take(a.ctx, a, operator, int64(bytes))
}

// close gives everything back.
func (a *account) close() {
	a.ahead.close()
	a.budget.close(a)
	a.filesMu.Lock()
	defer a.filesMu.Unlock()
	for _, file := range a.files {
		if file.Close(); profileOf(a.ctx) != nil {
			profileOf(a.ctx).spilledBytes.Add(file.Size())
		}
	}
	a.files = nil
}

// newSpillFile returns a file that is closed with the statement, if not before.
func (r *run) newSpillFile() (*spill.File, error) { return r.account.newSpillFile(r.spills) }

func (a *account) newSpillFile(dir *spill.Dir) (*spill.File, error) {
	file, err := dir.Create()
	if err == nil {
		a.filesMu.Lock()
		defer a.filesMu.Unlock()
		a.files = append(a.files, file)
	}
	return file, err
}

func (a *account) spilledBytes() (bytes int64) {
	a.filesMu.Lock()
	defer a.filesMu.Unlock()
	for _, file := range a.files {
		bytes += file.Size()
	}
	return bytes
}

// quota is the memory of one operator. By choice it takes at most two thirds of what it finds
// free, so that some is left for the operators after it.
type quota struct {
	account  *account
	operator string
	bytes    atomic.Int64
}

func (r *run) newQuota(operator string) *quota { return &quota{account: r.account, operator: operator} }

// room is about how much the operator can hold in all, as things stand.
func (q *quota) room() int {
	b := q.account.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	return int(q.roomNow())
}

func (q *quota) roomNow() int64 {
	b := q.account.budget
	if b.alwaysSpills {
		return forcedRoom
	}
	return max((q.bytes.Load()+b.available(q.account))/3*2, b.grant/16)
}

func (q *quota) tryTake(bytes int64) bool {
	a, b := q.account, q.account.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.alwaysSpills || q.bytes.Load()+bytes > q.roomNow() || !b.fits(a, bytes) {
		return false
	}
	b.set(a, a.used+bytes, a.granted)
	q.bytes.Add(bytes)
	return true
}

// release gives back all that the operator's reservations hold. They must not be used again.
func (q *quota) release() {
	if bytes := q.bytes.Swap(0); bytes > 0 {
		_ = q.account.reserve(q.operator, -int(bytes)) // giving back never fails
	}
}

// reservation follows the size of one goroutine's buffer.
type reservation struct {
	quota *quota
	bytes int
}

func (q *quota) reservation() reservation { return reservation{quota: q} }

// reservation is for a buffer that is all of its operator's memory.
func (r *run) reservation(operator string) reservation { return r.newQuota(operator).reservation() }

// resize is for memory that the statement can't do without. It may wait for other statements.
func (r *reservation) resize(bytes int) error {
	if bytes == r.bytes {
		return nil
	}
	err := r.quota.account.reserve(r.quota.operator, bytes-r.bytes)
	if err == nil {
		r.quota.bytes.Add(int64(bytes - r.bytes))
		r.bytes = bytes
	}
	return err
}

// tryResize reports false, and changes nothing, when it is time to spill.
func (r *reservation) tryResize(bytes int) bool {
	if bytes <= r.bytes {
		return r.resize(bytes) == nil
	}
	if !r.quota.tryTake(int64(bytes - r.bytes)) {
		return false
	}
	r.bytes = bytes
	return true
}

func (r *reservation) release() { _ = r.resize(0) }
