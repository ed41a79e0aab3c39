package planner

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// need says which parts of a value are used, by their place in its type's Fields. With no parts,
// only its shape is: whether it is NULL, and its length.
type need struct {
	whole bool
	parts map[int]*need
	// union says that it was made by and, which may add to it. Whoever shares it then only needs more.
	union bool
}

var wholeValue = &need{whole: true}

func needPart(i int, n *need) *need { return &need{parts: map[int]*need{i: n}} }

func (n *need) part(i int) *need {
	if n == nil || n.whole {
		return n
	}
	return n.parts[i]
}

// and returns what either needs. nil needs nothing.
func (n *need) and(other *need) *need {
	switch {
	case n == nil || other != nil && other.whole:
		return other
	case other == nil || n.whole || n == other:
		return n
	}
	if !n.union {
		n = &need{parts: maps.Clone(n.parts), union: true}
	}
	for i, part := range other.parts {
		n.parts[i] = n.parts[i].and(part)
	}
	return n
}

// of returns t without the fields of structs that are not needed. A struct keeps at least one.
func (n *need) of(t *types.Type) *types.Type {
	if n != nil && n.whole || t.Kind != types.KindStruct && t.Kind != types.KindArray && t.Kind != types.KindMap {
		return t
	}
	narrow := &types.Type{Kind: t.Kind}
	for i, f := range t.Fields {
		wanted := n != nil && len(n.parts) > 0
		if t.Kind == types.KindStruct && (wanted && !n.has(i) || !wanted && i > 0) {
			continue
		}
		if t.Kind != types.KindMap || i > 0 {
			f.Type = n.part(i).of(f.Type)
		}
		narrow.Fields = append(narrow.Fields, f)
	}
	return narrow
}

func (n *need) has(i int) bool {
	_, ok := n.parts[i]
	return ok
}

// narrower makes scans read only the nested fields that a plan uses. That is sound where a value
// is only ever taken apart. Any other use, such as comparing it or returning it, needs all of it.
type narrower struct {
	*binder
	needs map[*plan.Column]*need
	// seen holds the expressions that are known to be needed whole.
	seen map[plan.Expr]bool
	// rebuilt has what each column and expression became.
	rebuilt map[plan.Expr]plan.Expr
}

// narrowScans rewrites a subplan whose unused columns have been pruned.
func (b *binder) narrowScans(s *plan.Subplan) {
	nested := false
	plan.Walk(s.Root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			nested = nested || slices.ContainsFunc(scan.Columns, func(c *plan.Column) bool { return c.Type.Contains(types.KindStruct) })
		}
	})
	if !nested {
		return
	}
	w := &narrower{b, map[*plan.Column]*need{}, map[plan.Expr]bool{}, map[plan.Expr]plan.Expr{}}
	for _, c := range s.Columns {
		w.demand(c, wholeValue)
	}
	plan.Walk(s.Root, w.gather)
	rewriteAll(s.Root, w.narrow)
}

// gather notes what n needs of its inputs, once what is needed of n is known.
func (w *narrower) gather(n plan.Node) {
	parts := plan.PartsOf(n)
	switch n := n.(type) {
	case *plan.Project:
		for i, e := range n.Exprs {
			w.demand(e, w.needs[n.Columns[i]])
		}
		return
	case *plan.Generate:
		row := &need{parts: map[int]*need{}}
		for i, c := range n.Columns {
			row.parts[i] = w.needs[c]
		}
		w.demand(n.Array, needPart(0, row))
		return
	case *plan.Scan, *plan.Join:
	default:
		for _, c := range parts.Columns {
			w.demand(*c, wholeValue)
		}
	}
	for _, e := range parts.Exprs {
		w.demand(*e, wholeValue)
	}
}

func (w *narrower) demand(e plan.Expr, n *need) {
	if w.seen[e] {
		return
	}
	operands := plan.Operands(e)
	if c, ok := e.(*plan.Column); ok {
		w.needs[c] = w.needs[c].and(n)
	} else if inner, ok := accessed(e, n); ok {
		w.demand(operands[0], inner)
		operands = operands[1:]
	} else {
		n = wholeValue
	}
	w.seen[e] = n == wholeValue
	for _, operand := range operands {
		w.demand(operand, wholeValue)
	}
}

const elementFieldPrefix = "element_field_"

// accessed returns what e needs of its first operand if n is needed of e, provided that e only takes it apart.
func accessed(e plan.Expr, n *need) (*need, bool) {
	if field, ok := e.(*plan.Field); ok {
		return needPart(field.Index, n), true
	}
	call, ok := e.(*plan.Call)
	if !ok || len(call.Args) == 0 || !call.Args[0].DataType().Contains(types.KindStruct) {
		return nil, false
	}
	// An array's element and a map's value are both the last of the type's fields.
	last := len(call.Args[0].DataType().Fields) - 1
	switch strings.TrimSuffix(call.Fn.Name, "_outer") {
	case "isnull", "isnotnull", "size", "array_size", "map_keys":
		return nil, true
	case "getitem", "get", "element_at", "try_element_at":
		return needPart(last, n), true
	case "map_values":
		return needPart(last, n.part(0)), true
	case "explode", "posexplode":
		return needPart(last, n.part(0).part(len(call.DataType().Elem().Fields)-1)), true
	}
	if index, ok := elementField(call); ok {
		return needPart(0, needPart(index, n.part(0))), true
	}
	return nil, false
}

func elementField(call *plan.Call) (int, bool) {
	digits, found := strings.CutPrefix(call.Fn.Name, elementFieldPrefix)
	index, err := strconv.Atoi(digits)
	return index, found && err == nil
}

// narrow gives n its new columns, once its inputs have theirs.
func (w *narrower) narrow(n plan.Node) plan.Node {
	if scan, ok := n.(*plan.Scan); ok {
		if _, hasFiles := scan.Table.(plan.FileTable); hasFiles {
			for _, c := range scan.Columns {
				w.retype(c, w.needs[c].of(c.Type))
			}
		}
	}
	parts := plan.PartsOf(n)
	for _, e := range parts.Exprs {
		*e = w.rebuild(*e)
	}
	switch n := n.(type) {
	case *plan.Project:
		for i, c := range n.Columns {
			w.retype(c, n.Exprs[i].DataType())
		}
	case *plan.Generate:
		for i, c := range n.Columns {
			w.retype(c, n.Array.DataType().Elem().Fields[i].Type)
		}
	}
	for _, c := range parts.Columns {
		*c = w.rebuild(*c).(*plan.Column)
	}
	return n
}

func (w *narrower) retype(c *plan.Column, t *types.Type) {
	if w.rebuilt[c] == nil && lacksFields(t, c.Type) {
		w.rebuilt[c] = &plan.Column{Name: c.Name, Type: t}
	}
}

func lacksFields(narrow, full *types.Type) bool {
	return narrow != full && !slices.EqualFunc(narrow.Fields, full.Fields, func(a, b types.Field) bool { return !lacksFields(a.Type, b.Type) })
}

func (w *narrower) rebuild(e plan.Expr) plan.Expr {
	if result := w.rebuilt[e]; result != nil {
		return result
	}
	operands := plan.Operands(e)
	if len(operands) == 0 {
		return e
	}
	args := make([]plan.Expr, len(operands))
	for i, operand := range operands {
		args[i] = w.rebuild(operand)
	}
	result := plan.WithOperands(e, args)
	if full, narrow := operands[0].DataType(), args[0].DataType(); lacksFields(narrow, full) {
		result = w.rebind(e, args, full, narrow)
	}
	w.rebuilt[e] = result
	return result
}

// rebind takes the same part as e does of its first operand, whose type was full and is now narrow.
func (w *narrower) rebind(e plan.Expr, args []plan.Expr, full, narrow *types.Type) plan.Expr {
	moved := func(full, narrow *types.Type, i int) int {
		return slices.IndexFunc(narrow.Fields, func(f types.Field) bool { return f.Name == full.Fields[i].Name })
	}
	if field, ok := e.(*plan.Field); ok {
		return &plan.Field{Struct: args[0], Index: moved(full, narrow, field.Index)}
	}
	call := e.(*plan.Call)
	if index, ok := elementField(call); ok {
		return &plan.Call{Fn: function.ElementField(narrow, moved(full.Elem(), narrow.Elem(), index)), Args: args}
	}
	// The call may come from a view, whose settings are its own.
	asBound := *w.binder
	asBound.env = call.Fn.Env
	return must(asBound.call(call.Fn.Name, args...))
}
