// Package eval evaluates expressions over batches.
package eval

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/vector"
)

// Longer constants are not compared to find equal expressions.
const maxComparedBytes = 4 << 10

// Frame is the rows that an expression is evaluated on: a batch, or some rows of another frame.
type Frame struct {
	Len  int
	cols []*vector.Vector
	// rows are this frame's rows in the batch, or nil for all of them.
	rows []int32
	// within are its rows in parent.
	parent *Frame
	within []int32
}

// NewFrame returns a frame of all the rows of b.
func NewFrame(b *vector.Batch) *Frame { return &Frame{Len: b.Len, cols: b.Cols} }

// Narrow returns the frame of the given ascending rows of f.
func (f *Frame) Narrow(a *vector.Arena, rows []int32) *Frame {
	if len(rows) == f.Len {
		return f
	}
	sub := &Frame{Len: len(rows), cols: f.cols, rows: rows, parent: f, within: rows}
	if f.rows != nil {
		sub.rows = vector.Gather(a, f.rows, rows)
	}
	return sub
}

// Rows returns the frame's rows in its batch, or nil if it has them all.
func (f *Frame) Rows() []int32 { return f.rows }

// Expr is a compiled expression. It belongs to one worker, and its results lie in that worker's
// arena or share the memory of the frame. A frame must not be empty. Rows that need much memory
// are evaluated a few at a time.
type Expr interface {
	// Eval returns a value for each row of f.
	Eval(f *Frame) (*vector.Vector, error)
	// Filter returns the rows of f where a boolean expression is true, in ascending order.
	Filter(f *Frame) ([]int32, error)
}

// Compiler compiles expressions over one layout of columns. Equal parts of the expressions that it
// compiles are computed once for each frame.
type Compiler struct {
	// Partition, if not nil, points at the number of the unit of work that is being evaluated.
	Partition *int
	// Idle is that of function.Context.
	Idle func(wait func()) error

	*splitter
	layout   map[plan.Expr]int
	compiled map[plan.Expr]Expr
	// shapes has an expression for each shape and list of compiled arguments.
	shapes map[string]plan.Expr
}

// NewCompiler returns a compiler for batches that hold the columns of layout.
func NewCompiler(ctx context.Context, a *vector.Arena, layout []*plan.Column) *Compiler {
	if a == nil {
		a = vector.NewHeapArena()
	}
	return newCompiler(newMeter(ctx, a), anyRows, plan.Exprs(layout))
}

// Within makes the compiler's expressions draw on a budget.
func (c *Compiler) Within(budget Budget) *Compiler {
	c.budget = budget
	return c
}

func newCompiler(m *meter, step int, layout []plan.Expr) *Compiler {
	c := &Compiler{splitter: &splitter{meter: m, step: step, maxStep: step}, layout: make(map[plan.Expr]int, len(layout)),
		compiled: map[plan.Expr]Expr{}, shapes: map[string]plan.Expr{}}
	for i, column := range layout {
		c.layout[column] = i
	}
	return c
}

// CompileAll compiles each of exprs.
func (c *Compiler) CompileAll(exprs []plan.Expr) List {
	list := make(List, len(exprs))
	for i, e := range exprs {
		list[i] = c.Compile(e)
	}
	return list
}

func (c *Compiler) compileAll(exprs []plan.Expr) List {
	list := make(List, len(exprs))
	for i, e := range exprs {
		list[i] = c.compile(e)
	}
	return list
}

// Compile compiles an expression that holds no subquery. An unknown parameter counts as NULL.
func (c *Compiler) Compile(e plan.Expr) Expr { return &root{c.compile(e), c.splitter} }

func (c *Compiler) compile(e plan.Expr) Expr {
	if compiled, ok := c.compiled[e]; ok {
		return compiled
	}
	if l, ok := e.(*plan.Lambda); ok {
		return c.compileLambda(l)
	}
	operands := plan.Operands(e)
	if call, ok := e.(*plan.Call); ok && call.Fn.Reads > 0 {
		operands = operands[:call.Fn.Reads]
	}
	args := c.compileAll(operands)
	compiled, shape := c.build(e, args)
	if shape != "" {
		var key strings.Builder
		key.WriteString(shape)
		for _, arg := range args {
			fmt.Fprintf(&key, " %p", arg)
		}
		if twin, ok := c.shapes[key.String()]; ok && meansTheSame(e, twin) {
			compiled = c.compiled[twin]
		}
		c.shapes[key.String()] = e
	}
	if m, ok := compiled.(interface{ remembered() *memo }); ok {
		c.memos = append(c.memos, m.remembered())
	}
	c.compiled[e] = compiled
	return compiled
}

// meansTheSame compares what a shape leaves out.
func meansTheSame(e, twin plan.Expr) bool {
	if call, ok := e.(*plan.Call); ok {
		other, ok := twin.(*plan.Call)
		return ok && call.Fn.SameAs(other.Fn)
	}
	return e.DataType().Equal(twin.DataType())
}

// build also returns a shape, which equal expressions have in common. With "" the expression equals no other.
func (c *Compiler) build(e plan.Expr, args List) (Expr, string) {
	switch e := e.(type) {
	case *plan.Column, *plan.Variable:
		index, ok := c.layout[e]
		if !ok {
			panic("the plan uses a column that its input lacks: " + plan.Text(e))
		}
		return &column{arena: c.arena, index: index}, ""
	case *plan.Param:
		return &constant{arena: c.arena, value: vector.Nulls(e.Type, 1)}, ""
	case *plan.Const:
		k := &constant{arena: c.arena, value: e.Value}
		if t := e.Value.Type; t.IsNested() || e.Value.IsNull(0) || t.Fields != nil || e.Value.Weight(0, 1) > maxComparedBytes {
			return k, ""
		}
		return k, fmt.Sprint("const ", e.Value.Type, " ", string(function.AppendText(nil, e.Value, 0, time.UTC)))
	case *plan.Field:
		return &field{arena: c.arena, parent: args[0], index: e.Index}, fmt.Sprint("field ", e.Index)
	case *plan.Logic:
		return &logic{memo: memo{arena: c.arena}, or: e.Or, args: args}, fmt.Sprint("logic ", e.Or)
	case *plan.Case:
		return &choice{memo: memo{arena: c.arena}, typ: e.DataType(), args: args}, "case"
	case *plan.Coalesce:
		return &coalesce{memo: memo{arena: c.arena}, typ: e.DataType(), args: args}, "coalesce"
	case *plan.Call:
		compiled := &call{memo: memo{arena: c.arena}, meter: c.meter, fn: e.Fn, args: args, context: function.Context{Ctx: c.ctx, Idle: c.Idle}, partition: c.Partition}
		if slices.ContainsFunc(args, isLambda) {
			return newHigherOrder(compiled), ""
		}
		if e.Fn.Volatile || len(args) < len(e.Args) {
			return compiled, fmt.Sprintf("call %p", e.Fn)
		}
		return compiled, fmt.Sprint("call ", e.Fn.Name, " ", e.Fn.Result)
	}
	panic(fmt.Sprintf("can't evaluate %T", e))
}

// memo remembers an expression's last result.
type memo struct {
	arena  *vector.Arena
	frame  *Frame
	result *vector.Vector
}

func (m *memo) remembered() *memo { return m }

// recall returns the result for f if it was computed for f or for a frame that f narrows.
func (m *memo) recall(f *Frame) *vector.Vector {
	if f == m.frame {
		return m.result
	}
	if f.parent == nil || m.frame == nil {
		return nil
	}
	if v := m.recall(f.parent); v != nil {
		return v.Select(m.arena, f.within)
	}
	return nil
}

func (m *memo) once(f *Frame, compute func(*Frame) (*vector.Vector, error)) (*vector.Vector, error) {
	if v := m.recall(f); v != nil {
		return v, nil
	}
	v, err := compute(f)
	if err == nil {
		m.frame, m.result = f, v
	}
	return v, err
}
