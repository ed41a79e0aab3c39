package exec

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/storage/spill"
)

const (
	// shareStep is the unit in which a share is charged, rounding down, so that a small write never waits.
	shareStep = 128 << 10
	// roomWhenForced gives writers their usual sizes when everything is made to spill.
	roomWhenForced = 256 << 20
)

// Threads is the number of workers that run at once.
func (rt *Runtime) Threads() int { return rt.pool.threads }

// MemoryLimit is the limit of the whole process, in bytes.
func (rt *Runtime) MemoryLimit() int64 { return rt.memory.limit }

// Held is memory that a statement holds outside any operator. It is a spill.Space.
type Held struct {
	quota  *quota
	spills *spill.Dir

	mu   sync.Mutex
	file *spill.File
}

// Hold returns an empty share of the budget, which the caller must release. The purpose goes into messages.
func (rt *Runtime) Hold(ctx context.Context, purpose string) *Held {
	return &Held{quota: &quota{account: &account{budget: rt.memory, ctx: ctx}, operator: purpose}, spills: rt.spills}
}

// hold is Hold within the run's grant. It ends with the run, and must not be released.
func (r *run) hold(purpose string) *Held { return &Held{quota: r.newQuota(purpose), spills: r.spills} }

// Grow takes more from the budget. It may wait for other statements, and then fails.
func (h *Held) Grow(bytes int) error { return h.GrowIn(h.quota.account.ctx, bytes) }

// GrowIn is Grow for a later statement than the one that began to hold.
func (h *Held) GrowIn(ctx context.Context, bytes int) error {
	a := h.quota.account
	return a.budget.take(ctx, a, h.quota.operator, int64(bytes))
}

// Release gives all of it back.
func (h *Held) Release() { h.quota.account.close() }

// Reserve is part of spill.Space.
func (h *Held) Reserve() spill.Memory { return &share{h.quota.reservation()} }

// Room is part of spill.Space.
func (h *Held) Room() int {
	b := h.quota.account.budget
	if b.alwaysSpills {
		return int(min(roomWhenForced, b.size/2))
	}
	// A busy moment should not leave a table with tiny row groups for good.
	return max(h.quota.room(), int(b.grant/2))
}

// File is part of spill.Space.
func (h *Held) File() (_ *spill.File, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.file == nil {
		h.file, err = h.quota.account.newSpillFile(h.spills)
	}
	return h.file, err
}

// share is a spill.Memory.
type share struct{ reservation }

func (s *share) Resize(bytes int) error { return s.resize(bytes - bytes%shareStep) }

func (s *share) TryResize(bytes int) bool {
	return !s.quota.account.budget.alwaysSpills && s.tryResize(bytes-bytes%shareStep)
}

// CachedBytes is about what the caches of columns and footers hold.
func (rt *Runtime) CachedBytes() int64 {
	rt.footers.mu.Lock()
	defer rt.footers.mu.Unlock()
	return rt.footers.bytes + rt.columns.Bytes()
}
