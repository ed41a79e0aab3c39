package ast

// Verify is VERIFY TABLE Table.
type Verify struct {
	Span
	Table ObjectName
}

// Optimize is OPTIMIZE Table [FULL] [WHERE Where] [ZORDER BY (ZOrderBy)].
type Optimize struct {
	Span
	Table    ObjectName
	Full     bool
	Where    *StoredExpr
	ZOrderBy []*Name
}

// Reorg is REORG TABLE Table [WHERE Where] APPLY (PURGE).
type Reorg struct {
	Span
	Table ObjectName
	Where *StoredExpr
}

// Vacuum is VACUUM Table [LITE|FULL] [RETAIN RetainHours HOURS] [DRY RUN].
type Vacuum struct {
	Span
	Table       ObjectName
	Lite        bool
	RetainHours *float64
	DryRun      bool
}

// Restore is RESTORE [TABLE] name [TO] VERSION|TIMESTAMP AS OF ..., all of which is in Table.
type Restore struct {
	Span
	Table *TableRef
}

// Clone is CREATE TABLE ... [SHALLOW|DEEP] CLONE From. Target has all that is said of the new table.
type Clone struct {
	Span
	Target  *CreateTable
	Shallow bool
	From    *TableRef
}

// Convert is CONVERT TO DELTA Table [NO STATISTICS] [PARTITIONED BY (PartitionedBy)].
type Convert struct {
	Span
	Table         ObjectName
	NoStatistics  bool
	PartitionedBy []*ColumnDef
}

// Undrop is UNDROP TABLE Name, or UNDROP TABLE WITH ID ID if Name is nil.
type Undrop struct {
	Span
	Name *ObjectName
	ID   string
}

// ShowDropped is SHOW TABLES DROPPED [IN Schema] [LIMIT Limit].
type ShowDropped struct {
	Span
	Schema *ObjectName
	Limit  *int
}

// BackupCatalog is BACKUP CATALOG TO File, or TO STDOUT if that is nil.
type BackupCatalog struct {
	Span
	File *string
}

// RegisterTables is REGISTER TABLES FROM Directory INTO Schema.
type RegisterTables struct {
	Span
	Directory string
	Schema    ObjectName
}
