package exec

import (
	"math"

	"github.com/deltasql/deltasql/sql/plan"
)

const (
	// guessedValueBytes is what a value of unknown size may come to take in an operator.
	guessedValueBytes = 32
	// A statement that reads less than this starts at once, so that an administrator can always look and cancel.
	negligibleBytes = 256 << 10
	// workerBytes is about what a worker's arena and pages take.
	workerBytes = 1 << 20
)

// admit waits for the statement's turn, if memory is short.
func (r *run) admit(root plan.Node) error {
	r.admitted = true
	input := inputBytes(root)
	if input < negligibleBytes {
		return nil
	}
	grant := int64(min(input+workerBytes, float64(r.memory.grant)))
	return r.memory.admit(r.ctx, r.account, grant, min(int64(r.pool.threads*workerBytes+r.lookahead()), grant/4))
}

// inputBytes estimates the size of all that a plan reads.
func inputBytes(root plan.Node) (bytes float64) {
	plan.WalkAll(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			if _, isSystem := n.Table.(*lazyTable); !isSystem {
				bytes += n.Table.Rows() * float64(len(n.Columns)) * guessedValueBytes
			}
		case *plan.Range:
			bytes += math.Abs((float64(n.End)-float64(n.Start))/float64(n.Step)) * guessedValueBytes
		}
	})
	return bytes
}
