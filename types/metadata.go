package types

// The keys of a field's Metadata under which Delta keeps the rules for a column's values.
const (
	// DefaultKey and GenerationKey each have an expression in Spark's SQL.
	DefaultKey    = "CURRENT_DEFAULT"
	GenerationKey = "delta.generationExpression"
	// InvariantKey has JSON with a condition that the value must meet.
	InvariantKey = "delta.invariants"

	IdentityStartKey = "delta.identity.start"
	IdentityStepKey  = "delta.identity.step"
	// IdentityMarkKey has the last value that was given out, if any was.
	IdentityMarkKey = "delta.identity.highWaterMark"
	// IdentityExplicitKey is true for BY DEFAULT, and false for ALWAYS.
	IdentityExplicitKey = "delta.identity.allowExplicitInsert"
)
