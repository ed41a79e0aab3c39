package engine

import (
	"context"
	"errors"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
)

// timeLimit enforces statement_timeout. Its clock stands still while the client is not asking for
// rows, so a portal may be left open. A nil one sets no limit.
type timeLimit struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	left    time.Duration
	resumed time.Time
}

var errTimeout = sqlerr.New(sqlerr.QueryCanceled, "QUERY_TIMEOUT", "The statement was canceled, because it ran longer than statement_timeout.")

// startTimeLimit counts from start, which may be past.
func startTimeLimit(ctx context.Context, limit time.Duration, start time.Time) (context.Context, *timeLimit) {
	if limit == 0 {
		return ctx, nil
	}
	l := &timeLimit{left: limit, resumed: start}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.timer = time.AfterFunc(limit-time.Since(start), func() { l.cancel(errTimeout) })
	return l.ctx, l
}

func (l *timeLimit) pause() {
	if l != nil {
		l.timer.Stop()
		if l.left -= time.Since(l.resumed); l.left <= 0 {
			l.cancel(errTimeout)
		}
	}
}

func (l *timeLimit) resume() {
	if l != nil {
		l.resumed = time.Now()
		l.timer.Reset(l.left)
	}
}

func (l *timeLimit) release() {
	if l != nil {
		l.timer.Stop()
		l.cancel(nil)
	}
}

// end is deferred around work that leaves nothing running.
func (l *timeLimit) end(err *error) {
	*err = l.explain(*err)
	l.release()
}

// explain names the limit as the cause of a cancellation, if it was.
func (l *timeLimit) explain(err error) error {
	if l != nil && errors.Is(err, context.Canceled) && errors.Is(context.Cause(l.ctx), errTimeout) {
		return errTimeout
	}
	return err
}
