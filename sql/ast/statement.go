package ast

// Statement is a pointer to one of the structs that embed Span.
type Statement interface {
	Node
	Source() *Span
}

// Span is a statement's place in the text given to the parser.
type Span struct {
	Pos
	// Text runs from the statement's first token to its last, without the semicolon.
	Text string
	// Params is the highest $n in the statement, or its number of ? markers.
	Params int
	// NamedParams says that it has markers such as :name.
	NamedParams bool
}

// Source returns the span itself.
func (s *Span) Source() *Span { return s }

// QueryStatement is a query run for its rows.
type QueryStatement struct {
	Span
	Query *Query
}

// Use is USE [SCHEMA|DATABASE|NAMESPACE] Name or, if Catalog, USE CATALOG or SET CATALOG Name.
type Use struct {
	Span
	Name    ObjectName
	Catalog bool
}

// Explain is EXPLAIN [ANALYZE] [Mode] Statement.
type Explain struct {
	Span
	Analyze bool
	// Mode is empty, EXTENDED, FORMATTED, COST, CODEGEN, LOGICAL or VERBOSE.
	Mode      string
	Statement Statement
}

// Deallocate is DEALLOCATE [PREPARE] Name, or DEALLOCATE ALL if Name is empty. As in PostgreSQL, an
// unquoted name is in lower case.
type Deallocate struct {
	Span
	Name string
}

// Discard is DISCARD What: ALL, PLANS, SEQUENCES or TEMP.
type Discard struct {
	Span
	What string
}
