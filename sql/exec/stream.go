package exec

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

// Workers run ahead of a stream's reader by about this much.
const (
	maxLookaheadBytes = 8 << 20
	lookaheadMorsels  = 256
	batchOverhead     = 1 << 10
)

// shedAfter is how long a worker waits for the reader before it frees what it can.
const shedAfter = 250 * time.Millisecond

// orderedStream hands one reader the rows of a parallel pipeline, in order.
type orderedStream struct {
	cancel    context.CancelFunc
	ended     chan struct{}
	lookahead int
	// A batch of more than large bytes is charged to account until the reader asks for the one after it.
	account      *account
	large, taken int

	mu      sync.Mutex
	changed sync.Cond
	queues  map[int]*morselQueue
	// head is the morsel that the reader is at.
	head     int
	buffered int
	// err is why no more rows will come: io.EOF if all have been queued.
	err error
}

type morselQueue struct {
	batches  []*vector.Batch
	complete bool
}

func (r *run) lookahead() int { return int(min(r.memory.grant/16, maxLookaheadBytes)) }

func (r *run) startStream(ctx context.Context, segments []segment) *orderedStream {
	ctx, cancel := context.WithCancel(ctx)
	s := &orderedStream{cancel: cancel, ended: make(chan struct{}), lookahead: r.lookahead(), account: r.account, large: 2 * r.pool.pieceBytes(), queues: map[int]*morselQueue{}}
	s.changed.L = &s.mu
	go func() {
		err := io.EOF
		defer close(s.ended)
		defer func() { s.update(func() { s.err = err }) }()
		defer sqlerr.Recover(&err)
		if failure := r.drain(ctx, segments, sink{consumer: r.paced(s.producer), endMorsel: s.endMorsel}); failure != nil {
			err = failure
		}
	}()
	return s
}

func (s *orderedStream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *orderedStream) queue(morsel int) *morselQueue {
	if s.queues[morsel] == nil {
		s.queues[morsel] = &morselQueue{}
	}
	return s.queues[morsel]
}

func (s *orderedStream) producer(w *worker) consumer {
	return func(b *vector.Batch) error {
		b = b.Clone()
		if size := b.Size(); size > s.large {
			if err := s.account.reserve("largest row", size); err != nil {
				return err
			}
		}
		s.update(func() {
			q := s.queue(w.morsel)
			q.batches = append(q.batches, b)
			s.buffered += b.Size() + batchOverhead
		})
		// The reader waits for the head morsel, so its worker stops only for its own backlog.
		return s.waitWhile(w, func() bool {
			return s.buffered > s.lookahead && (w.morsel != s.head || len(s.queue(w.morsel).batches) > vector.Bit(s.buffered < s.large))
		})
	}
}

func (s *orderedStream) endMorsel(w *worker) error {
	s.update(func() { s.queue(w.morsel).complete = true })
	return s.waitWhile(w, func() bool { return w.morsel-s.head > lookaheadMorsels })
}

func (s *orderedStream) waitWhile(w *worker, blocked func() bool) error {
	s.mu.Lock()
	wait := blocked()
	s.mu.Unlock()
	if !wait {
		return nil
	}
	defer context.AfterFunc(w.ctx, func() { s.update(func() {}) })()
	stalled := false
	defer time.AfterFunc(shedAfter, func() { s.update(func() { stalled = true }) }).Stop()
	return w.idle(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for blocked() && w.ctx.Err() == nil {
			if stalled {
				stalled = false
				if s.account.ahead.shed(); w.shed != nil {
					w.shed()
				}
			}
			s.changed.Wait()
		}
	})
}

// next returns a batch that is the caller's to keep, or io.EOF. The caller must not hold a turn.
func (s *orderedStream) next() (*vector.Batch, error) {
	if s.taken > s.large {
		_ = s.account.reserve("", -s.taken) // giving back never fails
	}
	s.taken = 0
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch q := s.queue(s.head); {
		case len(q.batches) > 0:
			b := q.batches[0]
			q.batches[0], q.batches = nil, q.batches[1:]
			s.taken = b.Size()
			s.buffered -= s.taken + batchOverhead
			s.changed.Broadcast()
			return b, nil
		case q.complete:
			delete(s.queues, s.head)
			s.head++
			s.changed.Broadcast()
		case s.err != nil:
			return nil, s.err
		default:
			s.changed.Wait()
		}
	}
}

// nextFor is next for a worker, which lets others run meanwhile.
func (s *orderedStream) nextFor(w *worker) (b *vector.Batch, err error) {
	if idleErr := w.idle(func() { b, err = s.next() }); idleErr != nil {
		return nil, idleErr
	}
	return b, err
}

// close stops the workers and waits for them. The caller must not hold a turn.
func (s *orderedStream) close() {
	s.cancel()
	<-s.ended
}
