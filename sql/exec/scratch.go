package exec

import "context"

const (
	minPieceBytes = 2 << 20
	maxPieceBytes = 64 << 20
	// scratchCopies allows for the copy that is made of a result as it grows, or is passed on.
	scratchCopies = 2
)

// scratch is the eval.Budget of a worker. Ordinary batches cost it nothing: it charges the statement
// only for intermediate results beyond one piece, which single large rows make.
type scratch struct {
	*worker
	charged int
	// alone says that the worker holds its account's turn for very large rows.
	alone bool
}

func (p crew) pieceBytes() int {
	return int(min(max(p.account.budget.size/int64(16*p.threads), minPieceBytes), maxPieceBytes))
}

// PieceBytes implements eval.Budget.
func (s *scratch) PieceBytes() int { return s.pool.pieceBytes() }

func (s *scratch) cost(bytes int) int { return scratchCopies * max(bytes-s.PieceBytes(), 0) }

// Use implements eval.Budget. Workers take turns for rows that would not fit side by side.
func (s *scratch) Use(bytes int) error {
	cost, account := s.cost(bytes), s.pool.account
	if cost <= s.charged {
		return nil
	}
	if !s.alone && int64(cost) > account.budget.size/int64(4*s.pool.threads) {
		err := s.idle(func() {
			select {
			case account.largeRows <- struct{}{}:
				s.alone = true
			case <-s.ctx.Done():
			}
		})
		if err != nil || !s.alone {
			return context.Cause(s.ctx)
		}
	}
	err := account.reserve("largest value", cost-s.charged)
	if err == nil {
		s.charged = cost
	}
	return err
}

// Rest implements eval.Budget.
func (s *scratch) Rest(bytes int) {
	if s.charged > 0 {
		if cost := s.cost(bytes); cost < s.charged {
			s.arena.Trim()
			_ = s.pool.account.reserve("", cost-s.charged) // giving back never fails
			s.charged = cost
		}
	}
	if s.alone {
		s.alone = false
		<-s.pool.account.largeRows
	}
}

// beyond is scratch for a frame of many batches, which may take free bytes without a charge.
type beyond struct {
	*scratch
	free int
}

// PieceBytes implements eval.Budget.
func (b beyond) PieceBytes() int { return b.scratch.PieceBytes() + b.free/4 }

// Use implements eval.Budget.
func (b beyond) Use(bytes int) error { return b.scratch.Use(bytes - b.free) }
