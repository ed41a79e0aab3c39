package plan

// ColumnSet is a set of columns.
type ColumnSet map[*Column]bool

// SetOf returns the given columns as a set.
func SetOf(columns []*Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	for _, c := range columns {
		set[c] = true
	}
	return set
}

// Add adds the columns that exprs use.
func (s ColumnSet) Add(exprs ...Expr) {
	AnyOf(exprs, func(e Expr) bool {
		if c, ok := e.(*Column); ok {
			s[c] = true
		}
		return false
	})
}

// Covers reports whether e uses no column outside s.
func (s ColumnSet) Covers(e Expr) bool {
	return !Any(e, func(e Expr) bool {
		c, ok := e.(*Column)
		return ok && !s[c]
	})
}

// Touches reports whether e uses any column of s.
func (s ColumnSet) Touches(e Expr) bool {
	return len(s) > 0 && Any(e, func(e Expr) bool {
		c, ok := e.(*Column)
		return ok && s[c]
	})
}
