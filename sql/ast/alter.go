package ast

import "github.com/deltasql/deltasql/types"

// AlterTable is ALTER TABLE|VIEW [IF EXISTS] Name Action, or COMMENT ON TABLE|VIEW|COLUMN.
type AlterTable struct {
	Span
	// Kind is TABLE or VIEW, or empty if either will do.
	Kind     string
	IfExists bool
	Name     ObjectName
	Action   AlterAction
}

// AlterSchema is ALTER SCHEMA|CATALOG Name Action, or COMMENT ON one of them.
type AlterSchema struct {
	Span
	Catalog bool
	Name    ObjectName
	Action  AlterAction
}

// AlterAction is what an ALTER statement does.
type AlterAction interface{ alterAction() }

// RenameTo is RENAME TO Name.
type RenameTo struct{ Name ObjectName }

// SetComment is the IS Comment of COMMENT ON. NULL arrives as the empty string.
type SetComment struct{ Comment string }

// SetProperties is SET TBLPROPERTIES|DBPROPERTIES (Properties).
type SetProperties struct{ Properties []Property }

// UnsetProperties is UNSET TBLPROPERTIES|DBPROPERTIES [IF EXISTS] (Keys).
type UnsetProperties struct {
	IfExists bool
	Keys     []string
}

// SetQuery is the AS Query of ALTER VIEW.
type SetQuery struct {
	Query *Query
	Text  string
}

// AddColumns is ADD COLUMN[S] [IF NOT EXISTS] (Columns).
type AddColumns struct {
	IfNotExists bool
	Columns     []NewColumn
}

// NewColumn is [Parent.]Column [FIRST | AFTER After].
type NewColumn struct {
	Parent []string
	Column *ColumnDef
	First  bool
	After  *Ident
}

// AlterColumns is ALTER|CHANGE [COLUMN] Changes.
type AlterColumns struct{ Changes []ColumnChange }

// ColumnChange is Column followed by TYPE Type, COMMENT Comment, FIRST, AFTER After, SET|DROP NOT NULL,
// SET DEFAULT Default, DROP DEFAULT or SYNC IDENTITY. Hive's form has a type, a comment and a place at once.
type ColumnChange struct {
	Column       *Name
	Type         *types.Type
	Comment      *string
	First        bool
	After        *Ident
	NotNull      *bool
	Default      *StoredExpr
	DropDefault  bool
	SyncIdentity bool
}

// AddConstraint is ADD Constraint.
type AddConstraint struct{ Constraint *Constraint }

// DropConstraint is DROP CONSTRAINT [IF EXISTS] Name, DROP PRIMARY KEY [IF EXISTS] or
// DROP FOREIGN KEY [IF EXISTS] (Columns), perhaps with CASCADE.
type DropConstraint struct {
	// Kind is empty if there is a Name.
	Kind, Name        string
	Columns           []string
	IfExists, Cascade bool
}

func (*RenameTo) alterAction()        {}
func (*SetComment) alterAction()      {}
func (*SetProperties) alterAction()   {}
func (*UnsetProperties) alterAction() {}
func (*SetQuery) alterAction()        {}
func (*AddColumns) alterAction()      {}
func (*AlterColumns) alterAction()    {}
func (*AddConstraint) alterAction()   {}
func (*DropConstraint) alterAction()  {}

// RenameColumn is RENAME COLUMN Column TO Name.
type RenameColumn struct {
	Column *Name
	Name   Ident
}

// DropColumns is DROP COLUMN[S] [IF EXISTS] (Columns).
type DropColumns struct {
	IfExists bool
	Columns  []*Name
}

// ReplaceColumns is REPLACE COLUMNS (Columns).
type ReplaceColumns struct{ Columns []NewColumn }

// ClusterBy is CLUSTER BY (Columns), or CLUSTER BY NONE.
type ClusterBy struct{ Columns []*Name }

func (*RenameColumn) alterAction()   {}
func (*DropColumns) alterAction()    {}
func (*ReplaceColumns) alterAction() {}
func (*ClusterBy) alterAction()      {}
