package txn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
)

// With a shared catalog, no lock can keep a commit of one table out of a joint commit: a server may lose
// the lock, and write the log before it notices. So the catalog decides every commit of a managed table,
// and a log only ever gets what has been decided, which any server may put there at any time.

// share is one table's part in a commit that a shared catalog decides.
type share struct {
	id, name string
	prepared *delta.Prepared
}

// decides reports whether the catalog decides the commits of the table at a location.
func (co *Coordinator) decides(location string) bool {
	return co.catalog.IsShared() && co.catalog.ManagedID(location) != ""
}

// prepareShare asks the guard, since the log is then written on the server's own behalf.
func (co *Coordinator) prepareShare(ctx context.Context, s *delta.Snapshot, name string, options delta.CommitOptions) (share, error) {
	if err := object.Check(ctx, s.Location()+"/"+delta.LogDir, object.Write); err != nil {
		return share{}, err
	}
	if name == "" {
		name = "delta.`" + s.Location() + "`"
	}
	prepared, err := co.logs.Prepare(ctx, s, options)
	return share{co.catalog.ManagedID(s.Location()), name, prepared}, err
}

func (t *Txn) commitShared(ctx context.Context, visible, hidden []*table, pending *object.Pending) error {
	var shares []share
	defer func() {
		for _, s := range shares {
			s.prepared.Abort()
		}
	}()
	for _, tab := range visible {
		s, err := t.prepareShare(ctx, tab.snapshot, tab.name, tab.options())
		if err != nil {
			return err
		}
		shares = append(shares, s)
	}
	if err := pending.Wait(); err != nil {
		return err
	}
	j := newJoint(len(visible) == 1 && !t.names.Changed())
	for _, tab := range hidden {
		j.created = append(j.created, tab.id())
	}
	err := t.decide(ctx, t.names, j, shares)
	if err != nil && sqlerr.From(err).State != sqlerr.OutcomeUnknown {
		return err
	}
	shares = nil
	for i, tab := range visible {
		t.noteGrowth(tab)
		if tab.files = nil; err == nil {
			t.logs.CheckpointIfDue(ctx, tab.snapshot, j.Parts[i].Version)
		}
	}
	return err
}

// recordShared commits a snapshot that has no files of its own, apart from any transaction.
func (co *Coordinator) recordShared(ctx context.Context, s *delta.Snapshot, options delta.CommitOptions) (int64, error) {
	only, err := co.prepareShare(ctx, s, "", options)
	if err != nil {
		return 0, err
	}
	j := newJoint(true)
	if err := co.decide(ctx, co.catalog.Begin(), j, []share{only}); err != nil {
		return 0, err
	}
	co.logs.CheckpointIfDue(ctx, s, j.Parts[0].Version)
	return j.Parts[0].Version, nil
}

// decide commits the shares as j's parts, with the changes to names.
func (co *Coordinator) decide(ctx context.Context, names *catalog.Tx, j *joint, shares []share) error {
	var ids []string
	for _, s := range shares {
		ids = append(ids, s.id)
		defer s.prepared.LineUp()()
	}
	slices.Sort(ids)
	if len(slices.Compact(slices.Clone(ids))) < len(ids) {
		return sqlerr.Unsupported("A transaction cannot write one table by two paths.")
	}
	for _, id := range ids {
		leave, err := co.lock(ctx, id, exclusive)
		if err != nil {
			return err
		}
		defer leave()
	}
	defer co.catalog.Queue(ctx, ids)()
	err := catalog.ErrOvertaken
	for errors.Is(err, catalog.ErrOvertaken) {
		var d catalog.Decision
		if d, err = co.propose(ctx, j, shares); err == nil {
			err = names.Decide(ctx, d)
		}
	}
	if err != nil {
		return err
	}
	j = co.known(j)
	if _, err := co.finish(j); err != nil && j.Lone && !j.logged.Load() {
		// Another engine's commit could still take its place.
		return inDoubt("The commit is left for the next use of the table to finish.", err)
	} else if err != nil {
		// It is committed all the same, and no server shows the tables without it.
		co.logger.Warn("cannot finish a commit", "error", err)
	} else if broken := j.broken.Load(); broken != nil {
		return sqlerr.New(sqlerr.OutcomeUnknown, broken.Class, "%s", broken.Message)
	} else if j.lost != nil {
		return j.lost
	}
	return nil
}

// propose checks every table for conflicts with all that has been decided so far.
func (co *Coordinator) propose(ctx context.Context, j *joint, shares []share) (d catalog.Decision, err error) {
	d = catalog.Decision{Intent: j.id, Before: map[string]catalog.Head{}}
	marker := co.nextMarker()
	for _, s := range shares {
		head, _, err := co.catalog.Head(ctx, s.id)
		if err != nil {
			return d, err
		}
		if broken, err := co.settle(ctx, s.id, head); err != nil {
			return d, err
		} else if broken != nil {
			return d, broken
		}
		d.Before[s.id], marker = head, max(marker, head.Marker+1)
	}
	j.Parts = nil
	for _, s := range shares {
		promise, err := s.prepared.Promise(ctx, marker)
		if err != nil {
			return d, err
		}
		j.Parts = append(j.Parts, part{Table: s.id, Name: s.name, Promise: promise})
	}
	if d.After = j.heads(); !j.Lone {
		d.Ending = j.firstVersions()
	}
	d.Record, err = json.Marshal(j.intent)
	return d, errors.Join(err, ctx.Err())
}

func (j *joint) heads() map[string]catalog.Head {
	heads := map[string]catalog.Head{}
	for _, p := range j.Parts {
		heads[p.Table] = catalog.Head{Intent: j.id, Pending: true, Marker: p.Marker, Version: p.Version}
	}
	return heads
}

// known returns the joint that stands for a stored intent on this server, so that its users finish it only once.
func (co *Coordinator) known(j *joint) *joint {
	co.mu.Lock()
	defer co.mu.Unlock()
	for _, p := range j.Parts {
		if other := co.pending[p.Table]; other != nil && other.id == j.id {
			j = other
		}
	}
	for _, p := range j.Parts {
		co.pending[p.Table] = j
	}
	return j
}

// settle brings a table's log up to its head, whichever server decided that. It returns the refusal for
// writers if another engine has broken that commit.
func (co *Coordinator) settle(ctx context.Context, id string, head catalog.Head) (broken *sqlerr.Error, err error) {
	j, _ := co.state(id)
	if j != nil && (!head.Pending || j.id != head.Intent) {
		co.unregister(j)
		j = nil
	}
	if !head.Pending {
		return nil, nil
	}
	if j == nil {
		record, err := co.catalog.Intent(ctx, head.Intent)
		if record == nil {
			return nil, err
		}
		if j, err = decodeJoint(head.Intent, record); err != nil {
			return nil, err
		}
		j = co.known(j)
	}
	_, err = co.finish(j)
	return j.broken.Load(), err
}

// checkReachable keeps a server that has lost sight of the warehouse from taking a table for purged, and
// its part for done.
func (co *Coordinator) checkReachable(ctx context.Context, p part) error {
	if !co.catalog.IsShared() {
		return nil
	}
	if exists, err := co.logs.Exists(ctx, co.location(p.Table)); exists || err != nil {
		return err
	}
	entries, err := co.catalog.Begin().Mentioning(ctx, p.Table)
	if slices.ContainsFunc(entries, func(e *catalog.Entry) bool { return e.ID == p.Table }) {
		return fmt.Errorf("this server finds no log of %s in %s", p.Name, co.location(p.Table))
	}
	return err
}

// awaitDecided is settle for the table at a location, if the catalog decides its commits.
func (co *Coordinator) awaitDecided(ctx context.Context, location string) error {
	if !co.decides(location) {
		return nil
	}
	id := co.catalog.ManagedID(location)
	head, _, err := co.catalog.Head(ctx, id)
	if err == nil {
		_, err = co.settle(ctx, id, head)
	}
	return err
}

// clearIntent reports whether the intent was still stored.
func (co *Coordinator) clearIntent(ctx context.Context, j *joint) (bool, error) {
	if !co.catalog.IsShared() {
		return true, co.catalog.ClearIntent(ctx, j.id)
	}
	return co.catalog.Conclude(ctx, j.id, slices.Collect(maps.Keys(j.heads())), j.logged.Load())
}
