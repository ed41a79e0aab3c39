// Package delta reads and writes Delta Lake tables: the log, snapshots, data files and commits.
//
// To read, take a Snapshot from Logs. To write, derive a staged snapshot from it (or from Absent,
// for a new table) with Define, Append, Remove and Truncate, and hand that to Logs.Commit. Snapshots
// never change, so a savepoint is a snapshot that was kept.
//
// A location is the absolute, slash-separated path of a table's directory, or its URL.
package delta

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// ErrNoTable is matched by the error for a location that holds no Delta log.
var ErrNoTable = errors.New("it has no commit in _delta_log")

// Logs opens the tables of one store and caches their latest snapshots. It is safe for concurrent use.
type Logs struct {
	store  object.Store
	claims claimRegistry
	// hold gives memory to a writer that is in no team, and to a checkpoint.
	hold     holder
	maxBytes int64

	mu   sync.Mutex
	logs map[string]*tableLog
	// recent has the logs in the order of their use, and bytes is the sum of theirs.
	recent   list.List
	bytes    int64
	outsized *tableLog
}

type tableLog struct {
	store    object.Store
	location string
	// cache is nil for a log that is only listed. Its lock guards place, which is nil once the log is dropped, and bytes.
	cache  *Logs
	place  *list.Element
	bytes  int64
	latest atomic.Pointer[Snapshot]
	// linked says that the log has held a symbolic link.
	linked atomic.Bool
	// synced says that no commit can have been left visible but not durable since this process synced the log.
	synced atomic.Bool
	// These locks only spare repeated work: the store decides every race.
	refreshing, checkpointing lock
	queue                     commitQueue
	// refreshes counts those that have begun, and fresh is the number of the last that succeeded.
	refreshes atomic.Int64
	fresh     int64 // guarded by refreshing
	// nextToExpire, unless 0, is a version that must expire before there is more of the log to clean.
	nextToExpire int64 // guarded by checkpointing
}

// lock is a mutex whose wait can be canceled.
type lock chan struct{}

func (l lock) acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }

// NewLogs returns an empty cache.
func NewLogs(store object.Store) *Logs {
	return &Logs{store: store, logs: map[string]*tableLog{}, hold: holdFreely, maxBytes: maxCachedBytes}
}

func (l *Logs) log(location string) *tableLog {
	location = object.Clean(location)
	l.mu.Lock()
	defer l.mu.Unlock()
	log := l.logs[location]
	if log == nil {
		log = &tableLog{cache: l, location: location, refreshing: make(lock, 1), checkpointing: make(lock, 1)}
		log.queue.turn = make(lock, 1)
		log.store = linkWatcher{l.store, &log.linked}
		l.logs[location], log.place = log, l.recent.PushFront(log)
		l.resize(log, logBytes)
	}
	l.recent.MoveToFront(log.place)
	return log
}

// Forget frees what is cached of a dropped table. Correctness never depends on it.
func (l *Logs) Forget(location string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if log := l.logs[object.Clean(location)]; log != nil {
		l.drop(log)
	}
}

// Exists reports whether the location holds a Delta log, readable or not.
func (l *Logs) Exists(ctx context.Context, location string) (bool, error) {
	log := tableLog{store: l.store, location: object.Clean(location)}
	files, err := log.listRecent(ctx, newest)
	return err == nil && files.latest() >= 0, err
}

// Latest returns the table's newest version. It looks at the log on every call, and returns the
// same pointer while nothing has changed. Without a log, the error matches ErrNoTable.
func (l *Logs) Latest(ctx context.Context, location string) (*Snapshot, error) {
	s, err := l.log(location).refresh(ctx)
	if errors.Is(err, ErrNoTable) {
		l.Forget(location)
	}
	return readable(s, err)
}

// At returns the table as it was at a version.
func (l *Logs) At(ctx context.Context, location string, version int64) (*Snapshot, error) {
	return readable(l.log(location).at(ctx, version))
}

func readable(s *Snapshot, err error) (*Snapshot, error) {
	if err == nil {
		err = s.checkReadable()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (l *tableLog) refresh(ctx context.Context) (*Snapshot, error) {
	before := l.refreshes.Load()
	if err := l.refreshing.acquire(ctx); err != nil {
		return nil, err
	}
	defer l.refreshing.release()
	// A look at the log that began after this call did serves it too, or statements would queue for a request each.
	if s := l.latest.Load(); l.fresh > before && s != nil && l.remote() {
		if err := object.Check(ctx, l.location+"/"+LogDir, object.Read); err != nil {
			return nil, err
		}
		return s, nil
	}
	number := l.refreshes.Add(1)
	s, err := l.at(ctx, newest)
	if err == nil || errors.Is(err, ErrNoTable) {
		l.keep(s)
	}
	if err == nil {
		l.fresh = number
		l.syncIfInDoubt(ctx, s)
	}
	return s, err
}

func (l *tableLog) at(ctx context.Context, version int64) (*Snapshot, error) {
	return l.advance(ctx, l.latest.Load(), version)
}

// advance builds on a cached snapshot, which may be nil, if the log still continues it.
func (l *tableLog) advance(ctx context.Context, cached *Snapshot, version int64) (*Snapshot, error) {
	if cached != nil && cached.version >= 0 && cached.version <= version && l.mayUseCache(ctx) {
		files, continues, err := l.listSince(ctx, cached.version, cached.stamp)
		if err != nil {
			return nil, err
		}
		target := min(version, files.latest())
		if continues && (version == newest || version == target) && files.firstGap(cached.version+1, target) < 0 {
			return l.replay(ctx, cached, files, target)
		}
	}
	return l.load(ctx, version)
}

func (l *tableLog) load(ctx context.Context, version int64) (*Snapshot, error) {
	files, err := l.listRecent(ctx, version)
	if err != nil {
		return nil, err
	}
	if files.latest() < 0 {
		return nil, l.missing()
	}
	timeTravel := version != newest
	if !timeTravel {
		version = files.latest()
	}
	start := files.checkpointUpTo(version)
	_, gap := files.route(start.version+1, version)
	switch {
	case timeTravel && (version < 0 || version > files.latest() || gap >= 0 && version < files.earliest()):
		return nil, l.versionNotFound(ctx, version)
	case gap >= 0:
		return nil, l.notContiguous(gap)
	}
	if l.remote() {
		var stop func()
		ctx, stop = l.readingAhead(ctx, files.toLoad(start, version))
		defer stop()
	}
	s := Absent(l.location)
	if start.version >= 0 {
		if s, err = l.readCheckpoint(ctx, start); err != nil {
			return nil, err
		}
	}
	if s, err = l.replayCompacted(ctx, s, files, version); err != nil {
		return nil, err
	}
	if err := l.checkChecksum(ctx, s, files); err != nil {
		return nil, err
	}
	return s, nil
}

// replayCompacted is replay through as few files as there are. Some writers' compactions are not
// reconciled, so after any fault it goes by the commits, and takes a compaction only for lost ones.
func (l *tableLog) replayCompacted(ctx context.Context, s *Snapshot, files *logFiles, version int64) (*Snapshot, error) {
	shortest := *files
	shortest.prefersCompactions = true
	if files.lastCompacted > s.version {
		if _, gap := shortest.route(s.version+1, version); gap < 0 {
			if next, err := l.replay(ctx, s, &shortest, version); err == nil && l.checkChecksum(ctx, next, files) == nil {
				return next, nil
			}
		}
	}
	return l.replay(ctx, s, files, version)
}

func (l *tableLog) missing() error {
	return sqlerr.New(sqlerr.UndefinedTable, "DELTA_MISSING_DELTA_TABLE", "%s is not a Delta table: %w.", l.location, ErrNoTable)
}

func (l *tableLog) versionNotFound(ctx context.Context, version int64) error {
	files, err := l.list(ctx, 0)
	if err != nil {
		return err
	}
	return sqlerr.New(sqlerr.NumericOutOfRange, "DELTA_VERSION_NOT_FOUND",
		"The table at %s has no version %d. The available versions are %d to %d.", l.location, version, files.earliest(), files.latest())
}

func (l *tableLog) notContiguous(gap int64) error {
	return sqlerr.New("KD00C", "DELTA_VERSIONS_NOT_CONTIGUOUS",
		"The log of the table at %s is not contiguous: the commit %s is missing, and no checkpoint replaces it.", l.location, commitName(gap))
}

// unreadable names the table and the log file in which a fault was met.
func (l *tableLog) unreadable(name string, cause error) error {
	if errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	return sqlerr.New(sqlerr.DamagedData, "DELTA_LOG_FILE_UNREADABLE",
		"The log file %s of the table at %s cannot be read: %w", name, l.location, cause)
}
