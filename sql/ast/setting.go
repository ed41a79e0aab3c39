package ast

// Set is SET [SESSION|LOCAL] Name =|TO Value. SET TIME ZONE has the name "timezone".
type Set struct {
	Span
	Name string // as written, with its dots
	// Value is without its quotes if it was one quoted string or name; a list after TO, or with
	// quotes in it, is joined with ", ". Anything else is the source text, as in Spark.
	Value string
	// Default is set, and Value is empty, for TO DEFAULT and for TIME ZONE LOCAL.
	Default bool
	Local   bool
}

// ListSettings is Spark's SET, SET -v (Verbose) or SET Name, which answer with keys and values.
type ListSettings struct {
	Span
	Name    string
	Verbose bool
}

// ShowSetting is PostgreSQL's SHOW Name, or SHOW ALL if Name is empty. SHOW TIME ZONE has the name
// "timezone", and SHOW TRANSACTION ISOLATION LEVEL "transaction_isolation".
type ShowSetting struct {
	Span
	Name string
}

// Reset is RESET Name, or RESET [ALL] if Name is empty.
type Reset struct {
	Span
	Name string
}
