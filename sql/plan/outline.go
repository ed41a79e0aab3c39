package plan

import "strings"

// maxDetail bounds the Detail of a Line, in bytes.
const maxDetail = 1000

// Line is one operator of an Outline.
type Line struct {
	// Node is nil for the heading of a subplan, whose root is the next line.
	Node Node
	// Parent is the index of the line above it in the tree, or -1.
	Parent int
	// Operator is the first word of EXPLAIN's line, and Detail the rest.
	Operator, Detail string
}

// Outline lists up to most operators of a plan in preorder, with each subplan under its first user.
// A constant that shows refuses is spelled as a question mark. complete is false if some were left out.
func Outline(root Node, most int, shows func(*Const) bool) (lines []Line, complete bool) {
	o := outliner{most: most, explainer: explainer{names: map[*Column]string{}, taken: map[string]int{}, shows: shows, listBytes: maxDetail}}
	o.lines = make([]Line, 0, 4)
	complete = o.add(root, -1)
	return o.lines, complete
}

type outliner struct {
	explainer
	lines []Line
	most  int
	// listed has the subplans that are among the lines.
	listed map[*Subplan]bool
}

func (o *outliner) add(n Node, parent int) (complete bool) {
	at := len(o.lines)
	if at >= o.most {
		return false
	}
	operator, detail, _ := strings.Cut(o.describe(n), " ")
	if len(detail) > maxDetail {
		operator, detail = strings.Clone(operator), strings.ToValidUTF8(detail[:maxDetail], "")+"..."
	}
	o.lines = append(o.lines, Line{n, parent, operator, detail})
	for _, input := range Inputs(n) {
		if !o.add(*input, at) {
			return false
		}
	}
	for _, s := range Subplans(n) {
		if o.listed[s] {
			continue
		}
		if o.listed == nil {
			o.listed = map[*Subplan]bool{}
		}
		o.listed[s] = true
		o.lines = append(o.lines, Line{nil, at, "Subplan", o.subplan(s)})
		if !o.add(s.Root, len(o.lines)-1) {
			return false
		}
	}
	return true
}
