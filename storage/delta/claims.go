package delta

import (
	"sync"
	"time"

	"github.com/deltasql/deltasql/storage/object"
)

// Claim keeps this process's VACUUM away from the files of a write that has not ended, however
// short the retention. It covers the new files under a location, and the snapshots given to Keep.
type Claim struct {
	registry *claimRegistry
	// id is empty for a new table. It matches a table that is reached by two paths.
	id, location string
	since        time.Time
	kept         []*Snapshot
}

type claimRegistry struct {
	mu     sync.Mutex
	claims map[*Claim]struct{}
	// vacuums counts the running ones by table id.
	vacuums map[string]int
	// incomplete says that other servers write the same tables.
	incomplete bool
}

// longestWrite is Delta's default retention, which no write is expected to outlast.
const longestWrite = 7 * 24 * time.Hour

// ExpectOtherServers has VACUUM take any file that the log does not name for part of another server's
// write, until it is a week old. Call it before the first use.
func (l *Logs) ExpectOtherServers() { l.claims.incomplete = true }

// Claim must be called before the first file of s is written.
func (l *Logs) Claim(s *Snapshot) *Claim {
	c := &Claim{registry: &l.claims, location: s.location, since: time.Now()}
	if s.metadata != nil {
		c.id = s.ID()
	}
	l.claims.mu.Lock()
	defer l.claims.mu.Unlock()
	if l.claims.claims == nil {
		l.claims.claims = map[*Claim]struct{}{}
	}
	l.claims.claims[c] = struct{}{}
	return c
}

// Keep extends the claim to the live files of s, for a write that brings old files back. It is a
// conflict if a VACUUM may already have chosen them.
func (c *Claim) Keep(s *Snapshot) error {
	c.registry.mu.Lock()
	defer c.registry.mu.Unlock()
	if c.registry.vacuums[c.id] > 0 {
		return conflict("DELTA_CONCURRENT_WRITE", "A VACUUM of the table at %s is running, and may be deleting files that this statement needs.", c.location)
	}
	c.kept = append(c.kept, s)
	return nil
}

// Release ends the claim, once the write is committed or discarded.
func (c *Claim) Release() {
	c.registry.mu.Lock()
	defer c.registry.mu.Unlock()
	delete(c.registry.claims, c)
}

// vacuuming makes Keep fail for a table until end is called.
func (r *claimRegistry) vacuuming(id string) (end func()) {
	count := func(change int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.vacuums == nil {
			r.vacuums = map[string]int{}
		}
		if r.vacuums[id] += change; r.vacuums[id] == 0 {
			delete(r.vacuums, id)
		}
	}
	count(1)
	return func() { count(-1) }
}

// on returns copies of the claims that bear on the directory of s.
func (r *claimRegistry) on(s *Snapshot) (found []Claim) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for c := range r.claims {
		if c.id == s.ID() || object.Within(c.location, s.location) {
			found = append(found, *c)
		}
	}
	return found
}
