package exec

import (
	"io"

	"github.com/deltasql/deltasql/sql/plan"
)

// openLimit reads its input as an ordered stream, so the rows it keeps are always the first.
func (r *run) openLimit(n *plan.Limit) ([]segment, error) {
	if n.Count == 0 {
		return nil, nil
	}
	input, err := r.open(n.Input)
	return segmentsOf(source{morsels: 1, reader: func(w *worker, emit consumer) task {
		return func(int) error {
			s := r.startStream(w.ctx, input)
			defer s.cancel()
			err := limitRows(w, s, n, emit)
			if idleErr := w.idle(s.close); err == nil {
				err = idleErr
			}
			return err
		}
	}}), err
}

func limitRows(w *worker, s *orderedStream, n *plan.Limit, emit consumer) error {
	skip, left := n.Offset, n.Count
	for left != 0 {
		b, err := s.nextFor(w)
		if err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
			return nil
		} else if err != nil {
			return err
		}
		from := min(skip, int64(b.Len))
		skip -= from
		count := int64(b.Len) - from
		if left != plan.NoLimit {
			count = min(count, left)
			left -= count
		}
		if count > 0 {
			w.arena.Reset()
			if err := emit(b.Slice(w.arena, int(from), int(from+count))); err != nil {
				return err
			}
		}
	}
	return nil
}
