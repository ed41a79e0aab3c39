package delta

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// CommitOptions is what a commit needs to know beyond the staged changes.
type CommitOptions struct {
	Operation Operation
	// ReadTable says that what was written depends on the table's rows at the snapshot's version, as in
	// INSERT INTO t SELECT FROM t. Define, Remove and Truncate imply it, unless a Step narrows
	// them. A blind append conflicts only with a change of the table's definition.
	ReadTable bool
}

const (
	// Every lost race is another writer's progress, so only a faulty store should reach this.
	maxCommitAttempts = 10_000
	maxRecordAttempts = 25
	maxUnknownPuts    = 3
	lookTimeout       = 30 * time.Second
)

// Commit durably writes the changes staged in s as one new version, and returns that version. If
// nothing is Changed it writes nothing and returns the version of s.
//
// A conflict with another writer has SQLSTATE 40001. After an error that matches
// object.ErrOutcomeUnknown the commit may have happened, so its files must stay; after any other it
// has not, and they may be discarded.
func (l *Logs) Commit(ctx context.Context, s *Snapshot, opts CommitOptions) (int64, error) {
	if !s.Changed() {
		return s.version, nil
	}
	if err := s.CheckWritable(); err != nil {
		return 0, err
	}
	log := l.log(s.location)
	changes := l.NewChangeWriter(ctx, s)
	version, err := log.commit(ctx, s, opts, changes)
	if err != nil {
		if !errors.Is(err, object.ErrOutcomeUnknown) {
			changes.Abort()
		}
		return 0, err
	}
	l.CheckpointIfDue(ctx, s, version)
	return version, nil
}

// CheckpointIfDue follows the commit of s as a version. A failure costs only speed, so it is logged.
func (l *Logs) CheckpointIfDue(ctx context.Context, s *Snapshot, version int64) {
	if version > 0 && version%s.checkpointInterval() == 0 {
		if err := l.log(s.location).checkpoint(ctx, s.Base(), version); err != nil && ctx.Err() == nil {
			slog.Warn("checkpoint failed", "table", s.location, "version", version, "error", err)
		}
	}
}

// Discard deletes data files that will never be committed. What it cannot delete is left for VACUUM.
func (l *Logs) Discard(ctx context.Context, location string, files []AddFile) {
	_ = object.Each(context.WithoutCancel(ctx), location, len(files), func(ctx context.Context, i int) error {
		_ = l.store.Delete(ctx, resolvePath(location, files[i].Path))
		return nil
	})
}

func (l *tableLog) commit(ctx context.Context, s *Snapshot, opts CommitOptions, changes *Writer) (int64, error) {
	d, err := l.completeDraft(ctx, s, opts, changes)
	if err != nil {
		return 0, err
	}
	if err := l.queue.enter(ctx); err != nil {
		return 0, err
	}
	defer l.queue.leave()
	version, err := l.race(ctx, d)
	if err != nil && d.contested && !errors.Is(err, object.ErrOutcomeUnknown) {
		return l.settle(ctx, d, err)
	}
	return version, err
}

// race puts the draft after the last commit, until it gets there before any other writer.
func (l *tableLog) race(ctx context.Context, d *draft) (_ int64, err error) {
	version, last := d.table.version, d.table.stamp
	for range maxCommitAttempts {
		if version, last, err = l.catchUp(ctx, d, version, last); errors.Is(err, errLanded) {
			return version, l.syncLanded(ctx, version)
		} else if err != nil {
			return 0, err
		}
		if err := l.putCommit(ctx, version+1, d.encode(version+1)); !errors.Is(err, fs.ErrExist) {
			return version + 1, err
		}
		d.contested, d.sentAs = true, version+1
	}
	return 0, l.lostTooOften()
}

// settle follows a failure that came before the contested commit was read. The failure stands only if
// that commit is another writer's.
func (l *tableLog) settle(ctx context.Context, d *draft, failure error) (int64, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
	defer cancel()
	switch found, err := l.store.Get(ctx, l.file(commitName(d.sentAs))); {
	case err != nil || len(found) == 0:
		return 0, l.outcomeUnknown(d.sentAs, failure)
	case bytes.Contains(found, []byte(d.info.TxnID)):
		return d.sentAs, l.syncLanded(ctx, d.sentAs)
	}
	return 0, failure
}

// syncLanded makes durable a commit that was found in the log, although its put reported no success.
func (l *tableLog) syncLanded(ctx context.Context, version int64) error {
	if err := l.sync(ctx); err != nil {
		return l.outcomeUnknown(version, err)
	}
	return nil
}

func (l *tableLog) lostTooOften() error {
	return conflict("DELTA_MAX_COMMIT_RETRIES_EXCEEDED", "Other writers of the table at %s won %d times in a row.", l.location, maxCommitAttempts)
}

// completeDraft writes to changes what the change feed still lacks.
func (l *tableLog) completeDraft(ctx context.Context, s *Snapshot, opts CommitOptions, changes *Writer) (*draft, error) {
	d, err := s.draft(opts)
	if err != nil {
		return nil, err
	}
	if err := d.prepareRowIDs(ctx, l.store); err != nil {
		return nil, err
	}
	if d.changes, err = s.completeFeed(ctx, changes); err != nil {
		return nil, err
	}
	return d, nil
}

// errLanded comes with the version of a commit that seemed to win the race, and is the draft itself. A
// put that NFS or a proxy repeats finds its name taken.
var errLanded = errors.New("the commit is in the log already")

// catchUp checks the draft against the commits after a version, and returns the last of them. The caller has its turn in the queue.
func (l *tableLog) catchUp(ctx context.Context, d *draft, version int64, last stamp) (int64, stamp, error) {
	s := d.table
	var queue *commitQueue
	if l.mayUseCache(ctx) {
		queue = &l.queue
	}
	for _, c := range queue.after(version, last) {
		if err := d.checkConflict(c.actions, c.version); err != nil {
			return 0, last, err
		}
		d.follow(c.actions, c.stamp)
		version, last = c.version, c.stamp
	}
	// Without this look, a put into a cleaned or recreated log would succeed unseen.
	files, continues, err := l.listSince(ctx, version, last)
	switch {
	case err != nil:
		return 0, last, err
	case s.version < 0 && files.latest() >= 0 && !d.contested:
		return 0, last, protocolChanged(l.location, files.latest())
	case !continues:
		return 0, last, conflict("DELTA_CONCURRENT_WRITE",
			"The table at %s was dropped or recreated, or its log was cleaned, since this transaction read version %d.", l.location, s.version)
	}
	if gap := files.firstGap(version+1, files.latest()); gap >= 0 {
		return 0, last, l.notContiguous(gap)
	}
	winners, _ := files.route(version+1, files.latest())
	ctx, stop := l.readingAhead(ctx, winners)
	defer stop()
	for version < files.latest() {
		version++
		winner, previous := newActions(), last
		if last, err = l.readCommit(ctx, files.commits[version], winner); err != nil {
			return 0, last, err
		}
		if d.contested && winner.txnID == d.info.TxnID {
			return version, last, errLanded
		}
		d.contested = false
		queue.remember(previous, pastCommit{version, last, winner})
		if err := d.checkConflict(winner, version); err != nil {
			return 0, last, err
		}
		d.follow(winner, last)
	}
	return version, last, nil
}

// putCommit returns an error that matches fs.ErrExist if another writer took the version.
func (l *tableLog) putCommit(ctx context.Context, version int64, data []byte) error {
	path := l.file(commitName(version))
	err := l.store.PutIfAbsent(ctx, path, data)
	if err == nil {
		l.synced.Store(true)
	}
	if errors.Is(err, object.ErrNotDurable) {
		return l.outcomeUnknown(version, err)
	}
	if !errors.Is(err, object.ErrOutcomeUnknown) {
		return err
	}
	// The put may have landed, or may yet. Only what lies under this name can settle it: moving on
	// to the next version could commit the rows twice.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
	defer cancel()
	for range maxUnknownPuts {
		switch found, getErr := l.store.Get(ctx, path); {
		case getErr == nil && bytes.Equal(found, data):
			return l.syncLanded(ctx, version)
		case getErr == nil:
			return fs.ErrExist
		case errors.Is(getErr, fs.ErrNotExist):
			if err = l.store.PutIfAbsent(ctx, path, data); err == nil {
				return nil
			}
			if errors.Is(err, object.ErrNotDurable) {
				return l.outcomeUnknown(version, err)
			}
		}
	}
	return l.outcomeUnknown(version, err)
}

func (l *tableLog) outcomeUnknown(version int64, cause error) error {
	l.synced.Store(false)
	return sqlerr.New(sqlerr.OutcomeUnknown, "DELTA_COMMIT_OUTCOME_UNKNOWN", "Committing version %d of the table at %s failed, and %w",
		version, l.location, doubt{cause}).WithHint("Look at DESCRIBE HISTORY before writing the rows again.")
}

// doubt matches object.ErrOutcomeUnknown and nothing else, lest a caller take its cause for a lost race.
type doubt struct{ cause error }

func (d doubt) Error() string { return object.ErrOutcomeUnknown.Error() + ": " + d.cause.Error() }
func (doubt) Unwrap() error   { return object.ErrOutcomeUnknown }

// CauseOfDoubt returns the fault that left a commit's outcome unknown. Any other error is its own cause.
func CauseOfDoubt(err error) error {
	if d, ok := errors.AsType[doubt](err); ok {
		return d.cause
	}
	return err
}

// Record commits an entry in the table's history that changes nothing. commit is Commit, or stands in for it.
func (l *Logs) Record(ctx context.Context, table *Snapshot, operation Operation, commit func(context.Context, *Snapshot, CommitOptions) (int64, error)) error {
	for attempt := 1; ; attempt++ {
		latest, err := l.Latest(ctx, table.location)
		if err != nil {
			return err
		}
		if latest.ID() != table.ID() {
			return metadataChanged(table.location, latest.version)
		}
		entry := latest.stage()
		entry.staged.recorded, entry.staged.narrowed = true, true
		_, err = commit(ctx, entry, CommitOptions{Operation: operation})
		if err == nil || attempt == maxRecordAttempts || sqlerr.From(err).State != sqlerr.SerializationFailure {
			return err
		}
	}
}
