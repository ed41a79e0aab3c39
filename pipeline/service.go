package pipeline

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
)

// Config is what a Service needs.
type Config struct {
	Catalog *catalog.Catalog
	// Connect opens a session, whose notices go to notice.
	Connect func(owner Owner, notice func(string)) (Session, error)
	Logger  *slog.Logger
}

// Service runs the refreshes of one server. It is safe for concurrent use.
type Service struct {
	cfg Config
	// life ends with Close, and the refreshes that run in the background with it.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	mu sync.Mutex
	// busy has a channel for each dataset and pipeline that is being refreshed, which is closed after.
	busy map[string]chan struct{}
	// queued has the background refreshes that have yet to start.
	queued map[string]bool
	// logs are those of the updates that are running.
	logs []*eventLog
}

// NewService returns a service, which must be closed.
func NewService(cfg Config) *Service {
	s := &Service{cfg: cfg, busy: map[string]chan struct{}{}, queued: map[string]bool{}}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Await waits for the refreshes that run in the background, and stops them if ctx ends first.
func (s *Service) Await(ctx context.Context) {
	defer context.AfterFunc(ctx, s.end)()
	s.background.Wait()
}

// Close stops the refreshes that run in the background, and waits for them.
func (s *Service) Close() {
	s.end()
	s.background.Wait()
}

// Request says how to refresh.
type Request struct {
	Full bool
	// Cause goes into the event log, such as USER_ACTION or SCHEDULE. User is who asked, if anyone.
	Cause, User string
	// Notice, if not nil, is told of progress, on the caller's goroutine.
	Notice func(message string)

	// started is called once the refresh has its turn.
	started func()
}

// Refresh refreshes a pipeline, or a dataset that belongs to none, with its owner's rights, and logs how
// that went. It first waits for any other refresh of the same, and then reads the definition anew.
func (s *Service) Refresh(ctx context.Context, e *catalog.Entry, r Request) (err error) {
	defer sqlerr.Recover(&err)
	ctx, release, err := s.acquire(ctx, e.Name)
	if err != nil {
		return err
	}
	defer release()
	if r.started != nil {
		r.started()
	}
	if e, err = s.current(ctx, e); err != nil {
		return err
	}
	if e.Kind == catalog.KindPipeline {
		return catalog.Blame(ctx, s.runPipeline(ctx, e, r))
	}
	return catalog.Blame(ctx, s.refreshStored(ctx, e, r))
}

// Start is Refresh in the background. One that still waits for its turn serves any later request that is the same.
func (s *Service) Start(e *catalog.Entry, r Request) {
	key := e.ID
	if r.Full {
		key += " full"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queued[key] {
		return
	}
	s.queued[key], r.Notice = true, nil
	r.started = sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.queued, key)
	})
	s.background.Go(func() {
		defer r.started()
		if err := s.Refresh(s.life, e, r); err != nil && s.life.Err() == nil {
			s.cfg.Logger.Warn("a refresh failed; its event log says why", "name", e.Name.Dotted(), "class", sqlerr.From(err).Class)
		}
	})
}

func nameKey(name catalog.Name) string { return strings.ToLower(name.String()) }

func lockName(name catalog.Name) string { return "refresh/" + nameKey(name) }

// acquire waits until nobody else, on any server, refreshes what has that name. held ends if that no longer holds.
func (s *Service) acquire(ctx context.Context, name catalog.Name) (held context.Context, release func(), err error) {
	releaseHere, err := s.acquireHere(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	held, releaseEverywhere, err := s.cfg.Catalog.Hold(ctx, lockName(name))
	if err != nil {
		releaseHere()
		return nil, nil, err
	}
	return held, func() {
		releaseEverywhere()
		releaseHere()
	}, nil
}

func (s *Service) acquireHere(ctx context.Context, name catalog.Name) (release func(), err error) {
	key, done := nameKey(name), make(chan struct{})
	for {
		s.mu.Lock()
		other := s.busy[key]
		if other == nil {
			s.busy[key] = done
		}
		s.mu.Unlock()
		if other == nil {
			break
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.busy, key)
		close(done)
	}, nil
}

// Running reports whether any server is refreshing a dataset or a pipeline.
func (s *Service) Running(ctx context.Context, name catalog.Name) (bool, error) {
	s.mu.Lock()
	here := s.busy[nameKey(name)] != nil
	s.mu.Unlock()
	if here {
		return true, nil
	}
	return s.cfg.Catalog.Locked(ctx, lockName(name))
}

// current returns what has become of an entry.
func (s *Service) current(ctx context.Context, e *catalog.Entry) (*catalog.Entry, error) {
	now, err := s.cfg.Catalog.Current(ctx, e)
	if err == nil && now == nil {
		err = gone(e.Name)
	}
	return now, err
}

func gone(name catalog.Name) error {
	return sqlerr.New(sqlerr.UndefinedTable, "TABLE_OR_VIEW_NOT_FOUND", "%s has just been dropped or renamed.", name)
}
