package pipeline

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/catalog"
)

// update is one run of a pipeline, or of a dataset that belongs to none.
type update struct {
	service *Service
	session Session
	// pipeline is nil for a dataset that has none.
	pipeline *catalog.Entry
	names    Names
	log      *eventLog
	notice   func(string)
}

// newUpdate returns an update, which must be closed.
func (s *Service) newUpdate(owner Owner, r Request) (u *update, err error) {
	u = &update{service: s, notice: r.Notice, log: &eventLog{updateID: uuid.NewString()}}
	if u.notice == nil {
		u.notice = func(string) {}
	}
	if u.session, err = s.cfg.Connect(owner, func(message string) { u.notice(message) }); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs = append(s.logs, u.log)
	return u, nil
}

func (u *update) close() {
	u.session.Close()
	s := u.service
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs = slices.DeleteFunc(s.logs, func(l *eventLog) bool { return l == u.log })
}

func (u *update) track(ctx context.Context, kind string, name catalog.Name, validatesOnly bool) (context.Context, func(error)) {
	return u.session.Track(ctx, Work{Name: name, Update: u.log.updateID, SQL: "REFRESH " + kind + " " + name.Dotted(), ValidatesOnly: validatesOnly})
}

func (u *update) finish(ctx context.Context, err error) {
	u.log.end(err)
	u.flush(ctx)
}

// flush stores the events so far. The rows that they tell of are committed, so a fault here fails nothing.
func (u *update) flush(ctx context.Context) {
	if err := u.log.flush(context.WithoutCancel(ctx), u.service.cfg.Catalog); err != nil {
		u.service.cfg.Logger.Warn("cannot write an event log", "error", err)
		u.notice("The event log could not be written: " + err.Error())
	}
}
