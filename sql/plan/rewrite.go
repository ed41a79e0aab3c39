package plan

import "slices"

// Operands returns the expressions directly inside e. The caller must not change the slice.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *Logic:
		return e.Args
	case *Case:
		return e.Args
	case *Coalesce:
		return e.Args
	case *Field:
		return []Expr{e.Struct}
	case *Lambda:
		return []Expr{e.Body}
	case *Subquery:
		return e.Tests
	}
	return nil
}

// WithOperands returns e with other operands, or e itself if they are the same.
func WithOperands(e Expr, args []Expr) Expr {
	if slices.Equal(args, Operands(e)) {
		return e
	}
	switch e := e.(type) {
	case *Call:
		return &Call{Fn: e.Fn, Args: args}
	case *Logic:
		return &Logic{Or: e.Or, Args: args}
	case *Case:
		return &Case{Args: args}
	case *Coalesce:
		return &Coalesce{Args: args}
	case *Field:
		return &Field{Struct: args[0], Index: e.Index}
	case *Lambda:
		return &Lambda{Params: e.Params, Body: args[0]}
	case *Subquery:
		return &Subquery{Kind: e.Kind, Root: e.Root, Tests: args}
	}
	return e
}

// Rewrite rebuilds e from the top down. Where replace returns nil, it goes on into the operands.
func Rewrite(e Expr, replace func(Expr) Expr) Expr {
	return rewrite(e, replace, func(e Expr) Expr { return e }, map[Expr]Expr{})
}

// Transform rebuilds e from the bottom up.
func Transform(e Expr, change func(Expr) Expr) Expr {
	return rewrite(e, func(Expr) Expr { return nil }, change, map[Expr]Expr{})
}

// Transformer is Transform for several expressions, which go on sharing what they share.
func Transformer(change func(Expr) Expr) func(Expr) Expr {
	done := map[Expr]Expr{}
	return func(e Expr) Expr { return rewrite(e, func(Expr) Expr { return nil }, change, done) }
}

// Rewriter is Rewrite for several expressions.
func Rewriter(replace func(Expr) Expr) func(Expr) Expr {
	done := map[Expr]Expr{}
	return func(e Expr) Expr { return rewrite(e, replace, func(e Expr) Expr { return e }, done) }
}

// rewrite visits a shared part once, which keeps it shared and the work linear.
func rewrite(e Expr, before, after func(Expr) Expr, done map[Expr]Expr) Expr {
	if result, ok := done[e]; ok {
		return result
	}
	operands := Operands(e)
	result := before(e)
	if result == nil {
		args := make([]Expr, len(operands))
		for i, operand := range operands {
			args[i] = rewrite(operand, before, after, done)
		}
		result = after(WithOperands(e, args))
	}
	if _, isConst := e.(*Const); !isConst {
		done[e] = result
	}
	return result
}

// Any reports whether test is true for e or for any expression inside it.
func Any(e Expr, test func(Expr) bool) bool { return AnyOf([]Expr{e}, test) }

// AnyOf is Any for several expressions. What they share is not walked for each of them.
func AnyOf(exprs []Expr, test func(Expr) bool) bool {
	var seen map[Expr]bool
	var visit func(e Expr, depth int) bool
	visit = func(e Expr, depth int) bool {
		operands := Operands(e)
		if depth > shallow && len(operands) > 0 {
			if seen[e] {
				return false
			}
			if seen == nil {
				seen = map[Expr]bool{}
			}
			seen[e] = true
		}
		return test(e) || slices.ContainsFunc(operands, func(operand Expr) bool { return visit(operand, depth+1) })
	}
	return slices.ContainsFunc(exprs, func(e Expr) bool { return visit(e, 0) })
}

// EachColumn calls visit for the columns that e uses, perhaps more than once.
func EachColumn(e Expr, visit func(*Column)) {
	Any(e, func(e Expr) bool {
		if c, ok := e.(*Column); ok {
			visit(c)
		}
		return false
	})
}
