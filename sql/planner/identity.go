package planner

import (
	"encoding/json"
	"maps"
	"math/big"
	"strconv"
	"sync/atomic"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Identity is what a Delta schema says of an identity column.
type Identity struct {
	column      string
	Start, Step int64
	Always      bool
	// mark is the furthest value that was handed out, if used.
	mark int64
	used bool
}

// IdentityOf reports whether f is an identity column, and how it counts.
func IdentityOf(f types.Field) (Identity, bool) {
	number := func(key string) (int64, bool) {
		text, _ := f.Metadata[key].(json.Number)
		n, err := text.Int64()
		return n, err == nil
	}
	id := Identity{column: f.Name, Always: f.Metadata[types.IdentityExplicitKey] != true}
	id.Start, _ = number(types.IdentityStartKey)
	id.Step, _ = number(types.IdentityStepKey)
	id.mark, id.used = number(types.IdentityMarkKey)
	return id, f.Metadata[types.IdentityStartKey] != nil
}

// Apply returns f as this identity column.
func (id Identity) Apply(f types.Field) types.Field {
	number := func(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }
	metadata := map[string]any{}
	maps.Copy(metadata, f.Metadata)
	metadata[types.IdentityStartKey], metadata[types.IdentityStepKey], metadata[types.IdentityExplicitKey] = number(id.Start), number(id.Step), !id.Always
	if metadata[types.IdentityMarkKey] = number(id.mark); !id.used {
		delete(metadata, types.IdentityMarkKey)
	}
	f.Metadata = metadata
	return f
}

// Covering returns id with its mark moved, if need be, so that no later value is or precedes value.
func (id Identity) Covering(value int64) (Identity, error) {
	if id.Step == 0 {
		return id, id.exhausted()
	}
	// The mark is the first value of the sequence that is not before value.
	step, steps := big.NewInt(id.Step), new(big.Int).Sub(big.NewInt(value), big.NewInt(id.Start))
	if steps.Sign()*step.Sign() < 0 || id.used && (value == id.mark || value < id.mark == (id.Step > 0)) {
		return id, nil
	}
	if _, rest := steps.QuoRem(steps, step, new(big.Int)); rest.Sign() != 0 {
		steps.Add(steps, big.NewInt(1))
	}
	mark := steps.Add(steps.Mul(steps, step), big.NewInt(id.Start))
	if !mark.IsInt64() {
		return id, id.exhausted()
	}
	id.mark, id.used = mark.Int64(), true
	return id, nil
}

// nth returns the value that is handed out after n others in this statement.
func (id Identity) nth(n int64) (int64, error) {
	base := id.Start
	if id.used {
		base, n = id.mark, n+1
	}
	value := new(big.Int).Mul(big.NewInt(n), big.NewInt(id.Step))
	if value.Add(value, big.NewInt(base)); !value.IsInt64() || id.Step == 0 {
		return 0, id.exhausted()
	}
	return value.Int64(), nil
}

func (id Identity) exhausted() error {
	return sqlerr.New("2200H", "ARITHMETIC_OVERFLOW", "The identity column %s has no more values within BIGINT.", types.Quote(id.column))
}

// Identities counts the identity values that a statement's plans hand out.
type Identities struct{ taken map[Identity]*atomic.Int64 }

// next returns the expression that gives each row a new value of the column.
func (ids *Identities) next(id Identity) plan.Expr {
	if ids == nil {
		ids = &Identities{}
	}
	if ids.taken == nil {
		ids.taken = map[Identity]*atomic.Int64{}
	}
	if ids.taken[id] == nil {
		ids.taken[id] = new(atomic.Int64)
	}
	taken := ids.taken[id]
	return &plan.Call{Fn: &function.Scalar{Name: "next_identity", Result: types.BigInt, Volatile: true,
		Kernel: func(c *function.Context, _ []*vector.Vector) (*vector.Vector, error) {
			last, err := id.nth(taken.Add(int64(c.Rows)) - 1)
			out, values := vector.New[int64](c.Arena, types.BigInt, c.Rows)
			for i := range values {
				values[i] = last - int64(c.Rows-1-i)*id.Step
			}
			return out, err
		}}}
}

// Settle returns fields with the marks of the values that were handed out, or nil if none was, and
// starts counting anew.
func (ids *Identities) Settle(fields []types.Field) (marked []types.Field) {
	for i, f := range fields {
		id, _ := IdentityOf(f)
		if ids.taken[id] == nil || ids.taken[id].Load() == 0 {
			continue
		}
		if marked == nil {
			marked = append(marked, fields...)
		}
		id.mark, _ = id.nth(ids.taken[id].Load() - 1) // a value out of range has failed the statement
		id.used = true
		marked[i] = id.Apply(f)
	}
	ids.taken = nil
	return marked
}
