// Package rows holds and encodes the rows that a refresh remembers for the next.
package rows

import (
	"context"
	"errors"

	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	// Rows that must be in memory at once have one part in memoryShare of the limit. maxBytes keeps them
	// within what one record of progress can hold.
	memoryShare = 16
	maxBytes    = 1 << 30
	// Copies is how many times their size rows take while they are joined and encoded.
	Copies = 3
)

// ErrTooLarge says that rows have passed their limit.
var ErrTooLarge = errors.New("the rows take too much memory")

// Limit is the most bytes that Collect returns.
func Limit(rt *exec.Runtime) int { return int(min(rt.MemoryLimit()/memoryShare, maxBytes)) }

// None returns no rows.
func None(fields []types.Field) *vector.Batch { return Concat(fields, nil) }

// Collect returns all rows of a query in flat vectors, and charges memory for their copies too.
func Collect(ctx context.Context, rt *exec.Runtime, query *plan.Query, memory *exec.Held) (*vector.Batch, error) {
	var batches []*vector.Batch
	bytes, share := 0, memory.Reserve()
	err := rt.Each(ctx, query, func(b *vector.Batch) error {
		if batches, bytes = append(batches, b), bytes+b.Size(); bytes > Limit(rt) {
			return ErrTooLarge
		}
		return share.Resize(Copies * bytes)
	})
	if err != nil {
		spill.Free(share)
		return nil, err
	}
	return Concat(query.Fields, batches), nil
}

// NewPile returns a place for any number of rows. It leaves most memory to the queries that read them.
func NewPile(memory *exec.Held, columns []*types.Type) *spill.Pile {
	return spill.NewPiles(memory, columns, 1, memory.Room()/8).Pile(0)
}

// Concat returns the rows of batches as one.
func Concat(fields []types.Field, batches []*vector.Batch) *vector.Batch {
	all, parts := &vector.Batch{}, make([]*vector.Vector, len(batches))
	for _, b := range batches {
		all.Len += b.Len
	}
	for column, f := range fields {
		for i, b := range batches {
			parts[i] = b.Cols[column]
		}
		all.Cols = append(all.Cols, vector.Concat(nil, f.Type.Unbounded(), parts...))
	}
	return all
}
