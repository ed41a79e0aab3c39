package ast

// TransactionModes are the options of BEGIN and SET TRANSACTION.
type TransactionModes struct {
	// Isolation is empty, "read uncommitted", "read committed", "repeatable read" or "serializable".
	Isolation string
	ReadOnly  *bool
}

// Begin is BEGIN or, if Start, START TRANSACTION.
type Begin struct {
	Span
	Start bool
	Modes TransactionModes
}

// SetTransaction is SET TRANSACTION Modes or, if Session, SET SESSION CHARACTERISTICS AS TRANSACTION.
type SetTransaction struct {
	Span
	Session bool
	Modes   TransactionModes
}

// Commit is COMMIT or END [AND CHAIN].
type Commit struct {
	Span
	Chain bool
}

// Rollback is ROLLBACK or ABORT [AND CHAIN].
type Rollback struct {
	Span
	Chain bool
}

// Savepoint is SAVEPOINT Name.
type Savepoint struct {
	Span
	Name string
}

// Release is RELEASE [SAVEPOINT] Name.
type Release struct {
	Span
	Name string
}

// RollbackTo is ROLLBACK TO [SAVEPOINT] Name.
type RollbackTo struct {
	Span
	Name string
}

// AbandonCommit is ABANDON COMMIT ON Table.
type AbandonCommit struct {
	Span
	Table ObjectName
}
