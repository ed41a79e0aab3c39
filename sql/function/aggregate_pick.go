package function

import (
	"bytes"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	positional := func(names, help string, rule pickRule) entry {
		e := entry{names: names, usage: "(expr[, ignoreNulls])", help: help, minArgs: 1, maxArgs: 2, ignoresNulls: true}
		e.aggregate = func(call *Call) (*Aggregate, error) { return bindPick(call, e.mainName(), rule) }
		return e
	}
	register("aggregate",
		positional("first first_value", "Gives the value in a group's first row.", pickFirst),
		positional("last last_value", "Gives the value in a group's last row.", pickLast),
		positional("any_value", "Gives the value in some row of a group.", pickFirst),
	)
}

func bindPick(call *Call, name string, rule pickRule) (*Aggregate, error) {
	t, skipNulls := call.Args[0].Type, call.IgnoreNulls
	params := []*types.Type{t}
	if len(call.Args) == 2 {
		flag, err := call.flag(1)
		if err != nil {
			return nil, err
		}
		params, skipNulls = append(params, types.Boolean), skipNulls || flag
	}
	if skipNulls {
		// Calls are told apart by name and arguments, and IGNORE NULLS is not an argument.
		name += "_ignore_nulls"
	}
	return &Aggregate{Name: name, Params: params, Result: t, Ordered: true, New: func() Accumulator { return newPicker(t, rule, skipNulls) }}, nil
}

// pickRule says which of a group's values is its result.
type pickRule uint8

const (
	pickFirst pickRule = iota
	pickLast
	pickSmallest
	pickLargest
	// These compare the first field of a struct, and give a tie to the later row.
	pickSmallestKey
	pickLargestKey
)

// picker keeps one value of any type for each group. Values are only appended, at most one for a
// group in each batch, and those that were replaced are swept out now and then.
//
// A group's state is its row of kept. Row 0 is a NULL that stands for no value. During a batch, a
// negative state is the complement of the batch's row that leads so far.
type picker struct {
	groupStates[int32]
	rule      pickRule
	skipNulls bool
	values    *vector.Builder
	kept      *vector.Vector
	changed   []int32
	replaced  bool
	sweptSize int
}

func newPicker(t *types.Type, rule pickRule, skipNulls bool) *picker {
	a := &picker{rule: rule, skipNulls: skipNulls, values: vector.NewBuilder(nil, t, 1)}
	a.values.AppendNull()
	a.kept = a.values.Vector()
	return a
}

func (a *picker) Size() int { return a.groupStates.Size() + a.values.Size() }

func (a *picker) Update(c *Context, groups []int32, args []*vector.Vector) error {
	if a.skipNulls {
		a.offer(presentRows(c, groups, args[0]))
	} else {
		a.offer(everyRow(c, groups, args[0]))
	}
	return nil
}

func (a *picker) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(*picker)
	rows := groupedRows{flat: theirs.kept, codes: make([]int32, 0, len(from)), groups: make([]int32, 0, len(from))}
	for i, g := range from {
		if row := theirs.states[g]; row != 0 {
			rows.codes, rows.groups = append(rows.codes, row), append(rows.groups, to[i])
			rows.n++
		}
	}
	a.offer(rows)
	return nil
}

func (a *picker) offer(rows groupedRows) {
	a.changed = a.changed[:0]
	for i := range rows.n {
		g, row := rows.group(i), rows.row(i)
		held := a.states[g]
		if held != 0 && (a.rule == pickFirst || !a.beats(rows.flat, row, held)) {
			continue
		}
		if held >= 0 {
			a.changed, a.replaced = append(a.changed, g), a.replaced || held > 0
		}
		a.states[g] = ^int32(row)
	}
	for _, g := range a.changed {
		a.values.AppendRow(rows.flat, int(^a.states[g]))
		a.states[g] = int32(a.values.Len() - 1)
	}
	if len(a.changed) > 0 {
		a.kept = a.values.Vector()
		a.sweep()
	}
}

func (a *picker) beats(v *vector.Vector, row int, held int32) bool {
	if a.rule == pickLast {
		return true
	}
	rival := a.kept
	if held < 0 {
		rival, held = v, ^held
	}
	if a.rule >= pickSmallestKey {
		order := vector.Compare(v.Children[0], row, rival.Children[0], int(held))
		return order == 0 || order < 0 == (a.rule == pickSmallestKey)
	}
	var order int
	if v.Type.Kind == types.KindString {
		order = bytes.Compare(v.Bytes(row), rival.Bytes(int(held)))
	} else {
		order = vector.Compare(v, row, rival, int(held))
	}
	return order != 0 && order < 0 == (a.rule == pickSmallest)
}

// sweep drops the values that were replaced, once enough was appended to pay for the copy.
func (a *picker) sweep() {
	const slack = 16 << 10
	if !a.replaced || a.values.Size() < 4*a.sweptSize+a.groupStates.Size()+slack {
		return
	}
	a.values = vector.NewBuilder(nil, a.kept.Type, 1)
	a.values.AppendNull()
	for g, row := range a.states {
		if row != 0 {
			a.states[g] = int32(a.values.Len())
			a.values.AppendRow(a.kept, int(row))
		}
	}
	a.kept, a.replaced, a.sweptSize = a.values.Vector(), false, a.values.Size()
}

func (a *picker) Result(c *Context, first int) (*vector.Vector, error) {
	return a.kept.Take(c.Arena, a.states[first:first+c.Rows]), nil
}
