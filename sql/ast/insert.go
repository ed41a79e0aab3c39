package ast

// Insert is INSERT INTO|OVERWRITE [TABLE] Table [PARTITION (...)] [(Columns) | BY NAME]
// [REPLACE WHERE ReplaceWhere] Query. A WITH before INSERT is moved into Query.
type Insert struct {
	Span
	Table        ObjectName
	Overwrite    bool
	Options      []Property // WITH (key = value)
	Partition    []PartitionValue
	IfNotExists  bool // after PARTITION (...)
	Columns      []Ident
	ByName       bool
	ReplaceWhere *StoredExpr
	Query        *Query
	// Returning is PostgreSQL's RETURNING, or nil.
	Returning []SelectItem
	// Evolve is WITH SCHEMA EVOLUTION.
	Evolve bool
	// Directory, if not nil, is the target instead of Table.
	Directory *Directory
}

// Directory is [LOCAL] DIRECTORY [Path] USING Using [OPTIONS (Options)].
type Directory struct {
	Path, Using string
	Options     []Property
}

// PartitionValue is Column [= Value] in PARTITION (...). Value is nil for a dynamic partition.
type PartitionValue struct {
	Pos
	Column string
	Value  Expr
}
