package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/types"
)

// An expression is cut off at one of these lengths, since shared parts can make its text exponential.
const (
	maxExprText   = 2000
	maxStoredText = 4 << 20
)

// Explain draws a query as an indented tree, followed by its subplans.
func Explain(q *Query) string { return Annotate(q, func(Node) string { return "" }) }

// Annotate is Explain with a note after each node.
func Annotate(q *Query, note func(Node) string) string {
	x := &explainer{note: note, names: map[*Column]string{}, taken: map[string]int{}}
	x.node(q.Root, 0)
	for i := 0; i < len(x.subplans); i++ {
		fmt.Fprintf(&x.text, "Subplan %s\n", x.subplan(x.subplans[i]))
		x.node(x.subplans[i].Root, 1)
	}
	return strings.TrimSuffix(x.text.String(), "\n")
}

// Text spells an expression for a message.
func Text(e Expr) string { return (&explainer{}).expr(e) }

// StoredText is Text with a digest in place of what is too long. It is a stored format: a stream's state and a
// materialized view's groups are known by it, so the spelling of a node, of a constant and of a function's main
// name must never change.
func StoredText(e Expr) string {
	var text strings.Builder
	(&explainer{whole: true}).write(&text, e)
	if text.Len() > maxExprText {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(text.String())))
	}
	return text.String()
}

type explainer struct {
	text     strings.Builder
	note     func(Node) string
	names    map[*Column]string
	taken    map[string]int
	subplans []*Subplan
	// shows, unless nil, chooses the constants to spell. listBytes, unless 0, is about where a list ends.
	shows     func(*Const) bool
	listBytes int
	// whole lets an expression grow to maxStoredText.
	whole bool
}

func (x *explainer) node(n Node, depth int) {
	line := strings.Repeat("  ", depth) + x.describe(n)
	if note := x.note(n); note != "" {
		line += "  (" + note + ")"
	}
	x.text.WriteString(line + "\n")
	for _, input := range Inputs(n) {
		x.node(*input, depth+1)
	}
}

func (x *explainer) describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return "Scan " + n.Table.Name() + " [" + x.list(Exprs(n.Output()), ", ") + "]" +
			clause(" reading only ", strings.Join(n.nestedFields(), ", ")) + clause(" where ", x.list(n.Filters, " AND "))
	case *Values:
		return "Values [" + x.list(Exprs(n.Columns), ", ") + "] rows=" + strconv.Itoa(n.Rows.Len)
	case *Range:
		return fmt.Sprintf("Range [%s] from %d to %d step %d", x.expr(n.Column), n.Start, n.End, n.Step)
	case *Shared:
		return "Shared " + x.subplan(n.Subplan) + " [" + x.list(Exprs(n.Columns), ", ") + "]"
	case *Filter:
		return "Filter " + x.list(n.Conds, " AND ")
	case *Project:
		return "Project " + x.definitions(n.Columns, n.Exprs)
	case *Expand:
		return fmt.Sprintf("Expand [%s] times=%d", x.list(Exprs(n.Columns), ", "), len(n.Rows))
	case *Generate:
		return "Generate [" + x.list(Exprs(n.Columns), ", ") + "] from " + x.expr(n.Array)
	case *Recursive:
		return "Recursive " + n.Name + " [" + x.list(Exprs(n.Columns), ", ") + "]"
	case *Previous:
		return "Previous " + n.Name + " [" + x.list(Exprs(n.Columns), ", ") + "]"
	case *Join:
		return x.join(n)
	case *Aggregate:
		calls := make([]string, len(n.Calls))
		for i, call := range n.Calls {
			calls[i] = x.aggregate(call)
		}
		return "Aggregate" + clause(" ", strings.Join(calls, ", ")) + clause(" by ", x.definitions(n.KeyColumns, n.Keys))
	case *Window:
		calls := make([]string, len(n.Calls))
		for i, call := range n.Calls {
			calls[i] = call.Name + "(" + x.list(call.Args, ", ") + ") AS " + x.expr(call.Column)
		}
		return "Window " + strings.Join(calls, ", ") + clause(" partition by ", x.list(n.PartitionBy, ", ")) + clause(" order by ", x.order(n.OrderBy))
	case *Sort:
		if n.Limit != NoLimit {
			return fmt.Sprintf("Top %d by %s", n.Limit, x.order(n.Keys))
		}
		return "Sort " + x.order(n.Keys)
	case *Limit:
		if n.Count == NoLimit {
			return fmt.Sprintf("Offset %d", n.Offset)
		}
		return fmt.Sprintf("Limit %d offset %d", n.Count, n.Offset)
	case *Union:
		return "Union [" + x.list(Exprs(n.Columns), ", ") + "]"
	}
	return fmt.Sprintf("%T", n)
}

func (x *explainer) join(n *Join) string {
	var conds []string
	for _, key := range n.Keys {
		op := " = "
		if key.NullSafe {
			op = " <=> "
		}
		conds = append(conds, x.expr(key.Left)+op+x.expr(key.Right))
	}
	for _, cond := range n.Conds {
		conds = append(conds, x.expr(cond))
	}
	method, build := "HashJoin ", " build=right"
	if len(n.Keys) == 0 {
		method = "NestedLoopJoin "
	}
	if n.BuildLeft {
		build = " build=left"
	}
	kind := [...]string{"inner", "left", "full", "single", "semi", "anti", "mark"}[n.Kind]
	return method + kind + clause(" on ", strings.Join(conds, " AND ")) + build
}

func (x *explainer) aggregate(call AggregateCall) string {
	text := call.Fn.Name + "("
	if call.Distinct {
		text += "DISTINCT "
	}
	text += x.list(call.Args, ", ") + ")"
	if call.Filter != nil {
		text += " FILTER " + x.expr(call.Filter)
	}
	return text + " AS " + x.expr(call.Column)
}

func (x *explainer) definitions(columns []*Column, exprs []Expr) string {
	var text strings.Builder
	for i, c := range columns {
		if !x.separate(&text, i, ", ") {
			break
		}
		if text.WriteString(x.expr(exprs[i])); exprs[i] != Expr(c) {
			text.WriteString(" AS " + x.expr(c))
		}
	}
	return text.String()
}

func (x *explainer) order(keys []SortKey) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = x.expr(key.Expr)
		if key.Descending {
			parts[i] += " DESC"
		}
		if key.NullsLast && !key.Descending {
			parts[i] += " NULLS LAST"
		} else if key.Descending && !key.NullsLast {
			parts[i] += " NULLS FIRST"
		}
	}
	return strings.Join(parts, ", ")
}

func (x *explainer) subplan(s *Subplan) string {
	if !slices.Contains(x.subplans, s) {
		x.subplans = append(x.subplans, s)
	}
	return fmt.Sprintf("%s$%d", s.Name, slices.Index(x.subplans, s)+1)
}

// column tells columns of one name apart by a number.
func (x *explainer) column(c *Column) string {
	if x.names == nil {
		return c.Name
	}
	if x.names[c] == "" {
		x.taken[c.Name]++
		x.names[c] = c.Name
		if n := x.taken[c.Name]; n > 1 {
			x.names[c] = fmt.Sprintf("%s#%d", c.Name, n)
		}
	}
	return x.names[c]
}

func (x *explainer) list(exprs []Expr, separator string) string {
	var text strings.Builder
	for i, e := range exprs {
		if !x.separate(&text, i, separator) {
			break
		}
		text.WriteString(x.expr(e))
	}
	return text.String()
}

// separate comes before item i of a list, and reports whether there is room for it.
func (x *explainer) separate(text *strings.Builder, i int, separator string) bool {
	if i > 0 {
		text.WriteString(separator)
	}
	return x.listBytes == 0 || text.Len() <= x.listBytes
}

func (x *explainer) expr(e Expr) string {
	if c, ok := e.(*Column); ok && len(c.Name) < maxExprText/2 {
		return x.column(c)
	}
	var text strings.Builder
	x.write(&text, e)
	if text.Len() > maxExprText {
		return strings.ToValidUTF8(text.String()[:maxExprText], "") + "..."
	}
	return text.String()
}

func (x *explainer) write(text *strings.Builder, e Expr) {
	if text.Len() > maxExprText && !x.whole || text.Len() > maxStoredText {
		return
	}
	open, separator, end := "", ", ", ")"
	switch e := e.(type) {
	case *Column:
		open, end = x.column(e), ""
	case *Const:
		if open, end = "?", ""; x.shows == nil || x.shows(e) {
			open = e.text()
		}
	case *Param:
		open, end = fmt.Sprintf("$%d", e.Index+1), ""
	case *Scalar:
		open, end = x.subplan(e.Subplan), ""
	case *Variable:
		open, end = e.Name, ""
	case *Lambda:
		open = "lambda("
	case *Subquery:
		open = "subquery("
	case *Field:
		end = "." + e.Struct.DataType().Fields[e.Index].Name
	case *Case:
		open = "case("
	case *Coalesce:
		open = "coalesce("
	case *Logic:
		open, separator = "(", " AND "
		if e.Or {
			separator = " OR "
		}
	case *Call:
		open = e.Fn.Name + "("
		if strings.HasSuffix(e.Fn.Name, "cast") {
			end = " AS " + e.Fn.Result.SQL() + ")"
		} else if len(e.Args) == 2 && strings.ContainsAny(e.Fn.Name, "+-*/%=<>&|^") {
			open, separator = "(", " "+e.Fn.Name+" "
		}
	}
	text.WriteString(open)
	for i, operand := range Operands(e) {
		if i > 0 {
			text.WriteString(separator)
		}
		x.write(text, operand)
	}
	text.WriteString(end)
}

func (e *Const) text() string {
	if e.Value.IsNull(0) {
		return "NULL"
	}
	text := string(function.AppendText(nil, e.Value, 0, time.UTC))
	switch t := e.Value.Type; {
	case t.Kind == types.KindString:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case t.Kind == types.KindBinary:
		return fmt.Sprintf("X'%X'", text)
	case t.IsDatetime():
		return t.SQL() + " '" + text + "'"
	}
	return text
}

func clause(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
