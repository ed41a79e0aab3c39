package delta

import (
	"context"
	"errors"
	"time"
)

// jointAppID names the txn action by which a promised commit is known in the log.
const jointAppID = "deltasql.transaction"

// Prepared is a commit whose files are all written, and which has no version yet.
type Prepared struct {
	log     *tableLog
	draft   *draft
	changes *Writer
	// checked is the last version that the draft is known not to conflict with, and last its stamp.
	checked int64
	last    stamp
}

// Promise is a commit that conflicted with nothing when it was made. It is stored as JSON, so that
// it can be fulfilled after a crash.
type Promise struct {
	// Version is the first version that was free.
	Version int64 `json:"version"`
	// Marker is the version of its txn action. No other promise for the table has the same.
	Marker int64 `json:"marker"`
	// RowMark is the highest row id that the log had assigned.
	RowMark int64  `json:"rowMark"`
	Actions []byte `json:"actions"`
}

// Prepare begins a commit that is one of several. Unless it is promised, call Abort.
func (l *Logs) Prepare(ctx context.Context, s *Snapshot, opts CommitOptions) (*Prepared, error) {
	if err := s.CheckWritable(); err != nil {
		return nil, err
	}
	p := &Prepared{log: l.log(s.location), changes: l.NewChangeWriter(ctx, s), checked: s.version, last: s.stamp}
	var err error
	if p.draft, err = p.log.completeDraft(ctx, s, opts, p.changes); err != nil {
		p.Abort()
		return nil, err
	}
	return p, nil
}

// Abort deletes the files that Prepare wrote.
func (p *Prepared) Abort() { p.changes.Abort() }

// LineUp has the commits that are read for promises remembered until leave is called, for one that must wait its turn.
func (p *Prepared) LineUp() (leave func()) {
	q := &p.log.queue
	q.writers.Add(1)
	return func() {
		q.turn <- struct{}{}
		q.leave()
	}
}

// Promise checks for conflicts as Commit does, but writes nothing. A later promise takes the place of an earlier one.
func (p *Prepared) Promise(ctx context.Context, marker int64) (Promise, error) {
	if err := p.log.queue.enter(ctx); err != nil {
		return Promise{}, err
	}
	defer p.log.queue.leave()
	d := p.draft
	version, last, err := p.log.catchUp(ctx, d, p.checked, p.last)
	if err != nil {
		return Promise{}, err
	}
	p.checked, p.last = version, last
	actions := appendAction(d.encode(version+1), "txn", appTxn{AppID: jointAppID, Version: marker, LastUpdated: new(time.Now().UnixMilli())})
	return Promise{Version: version + 1, Marker: marker, RowMark: d.committedMark, Actions: actions}, nil
}

func (p Promise) parse() (*actions, error) {
	a := newActions()
	return a, errors.Join(eachAction(p.Actions, a.read), a.endCommit())
}
