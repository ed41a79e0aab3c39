package stream

import (
	"context"
	"strconv"

	"github.com/deltasql/deltasql/pipeline/internal/rows"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// A piece of state has one part in pieceShare of the memory limit, within these bounds.
const (
	pieceShare                   = 128
	minPieceBytes, maxPieceBytes = 256 << 10, 16 << 20
)

// state is the rows that an operator keeps between batches, as encoded pieces that may lie on disk.
type state struct {
	shape  string
	size   stateSize
	memory *exec.Held
	// encoded has a batch of one BINARY value for each piece.
	encoded *spill.Pile
	saved   bool
}

// stateSize is stored with the progress. Each piece is a record under a key of its own.
type stateSize struct {
	Pieces int `json:"pieces"`
	Rows   int `json:"rows"`
}

func newState(ctx context.Context, rt *exec.Runtime, shape string) *state {
	memory := rt.Hold(ctx, "stream state")
	return &state{shape: shape, memory: memory, encoded: rows.NewPile(memory, []*types.Type{types.Binary})}
}

func releaseStates(states []*state) {
	for _, s := range states {
		s.memory.Release()
	}
}

func (s *state) add(piece []byte) error {
	return s.encoded.Add(&vector.Batch{Len: 1, Cols: []*vector.Vector{vector.OfStrings(types.Binary, vector.AsString(piece))}})
}

func (s *state) piece(a *vector.Arena, i int) ([]byte, error) {
	b, err := s.encoded.Read(a, i)
	if err != nil {
		return nil, err
	}
	return b.Cols[0].Bytes(0), nil
}

// fill gives the state the rows of a query.
func (s *state) fill(ctx context.Context, rt *exec.Runtime, query *plan.Query) error {
	var batches []*vector.Batch
	bytes, limit, memory := 0, int(min(max(rt.MemoryLimit()/pieceShare, minPieceBytes), maxPieceBytes)), s.memory.Reserve()
	defer spill.Free(memory)
	endPiece := func() error {
		all := rows.Concat(query.Fields, batches)
		s.size.Pieces, s.size.Rows, batches, bytes = s.size.Pieces+1, s.size.Rows+all.Len, nil, 0
		return s.add(rows.Encode(all))
	}
	err := rt.Each(ctx, query, func(b *vector.Batch) error {
		batches, bytes = append(batches, b), bytes+b.Size()
		if err := memory.Resize(rows.Copies * bytes); err != nil || bytes < limit {
			return err
		}
		return endPiece()
	})
	if err != nil || len(batches) == 0 {
		return err
	}
	return endPiece()
}

func pieceKey(key string, piece int) string { return key + "." + strconv.Itoa(piece) }

func (s *state) load(ctx context.Context, store Store, key string) error {
	for i := range s.size.Pieces {
		records, err := store.Progress(ctx, pieceKey(key, i))
		if err != nil {
			return err
		} else if len(records) != 1 {
			return damaged()
		}
		if err := s.add(records[0]); err != nil {
			return err
		}
	}
	s.saved = true
	return nil
}

// save replaces a state that had that many pieces.
func (s *state) save(ctx context.Context, store Store, key string, before int) error {
	for i := range s.size.Pieces {
		piece, err := s.piece(nil, i)
		if err == nil {
			err = store.SetProgress(ctx, pieceKey(key, i), piece)
		}
		if err != nil {
			return err
		}
	}
	for i := s.size.Pieces; i < before; i++ {
		store.ClearProgress(pieceKey(key, i))
	}
	s.saved = true
	return nil
}

// decodedState is exec.Pieces.
type decodedState struct {
	*state
	fields []types.Field
}

func (s decodedState) Len() int  { return s.size.Pieces }
func (s decodedState) Rows() int { return s.size.Rows }

func (s decodedState) Read(a *vector.Arena, i int) (*vector.Batch, error) {
	piece, err := s.piece(a, i)
	if err != nil {
		return nil, err
	}
	if b := rows.Decode(piece, s.fields); b != nil {
		return b, nil
	}
	return nil, damaged()
}
