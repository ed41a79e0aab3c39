package catalog

import "time"

// Kind says what an entry is.
type Kind string

// The kinds. Their text is stored.
const (
	KindCatalog  Kind = "catalog"
	KindSchema   Kind = "schema"
	KindManaged  Kind = "managed"
	KindExternal Kind = "external"
	KindView     Kind = "view"
	KindFunction Kind = "function"
	KindPipeline Kind = "pipeline"
)

// Entry is what the catalog knows about a name. A Delta table's columns, comment and properties
// are in its log, not here.
type Entry struct {
	Kind Kind `json:"kind"`
	Name Name `json:"name"`
	// ID stays with the entry for life, and is never used again.
	ID string `json:"id"`
	// OID stays with it too. It is the number by which PostgreSQL's clients know it.
	OID        uint32            `json:"oid"`
	Owner      string            `json:"owner,omitempty"`
	Created    time.Time         `json:"created"`
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	// Location belongs to an external table. Catalog.Location works for managed ones too.
	Location string `json:"location,omitempty"`
	// OwnerID is the owner's account. It is empty if an administrator made the entry without logging in.
	OwnerID string `json:"ownerId,omitempty"`
	Grants  Grants `json:"grants,omitempty"`
	// Registrar is the account whose grant on the location an external table rests on, if any.
	Registrar string `json:"registrar,omitempty"`
	// Files is set if Location holds plain files and no Delta table.
	Files *Files `json:"files,omitempty"`
	// Schedule belongs to a dataset or a pipeline.
	Schedule *Schedule `json:"schedule,omitempty"`
	// Keys belong to a table.
	Keys []Key `json:"keys,omitempty"`
	// View holds a view's query or a function's body.
	View     *View     `json:"view,omitempty"`
	Function *Function `json:"function,omitempty"`
	Dataset  *Dataset  `json:"dataset,omitempty"`
	Pipeline *Pipeline `json:"pipeline,omitempty"`
	// PipelineID is the pipeline that a dataset or a view belongs to, if any.
	PipelineID string `json:"pipelineId,omitempty"`
}

// Files is how a table's plain files are read.
type Files struct {
	Format  string            `json:"format"`
	Options map[string]string `json:"options,omitempty"`
	// Columns ends with the PartitionColumns.
	Columns          []ViewColumn `json:"columns"`
	PartitionColumns []string     `json:"partitionColumns,omitempty"`
}

// functionSuffix lets a function share its name with a table, and still count among its schema's children.
const functionSuffix = "function"

func (e *Entry) key() string {
	switch e.Kind {
	case KindFunction:
		return e.Name.key() + functionSuffix
	case KindPipeline:
		return pipelineKey(e.Name.Last())
	}
	return e.Name.key()
}

// The kinds of Key. Their text is stored.
const (
	PrimaryKey = "PRIMARY KEY"
	ForeignKey = "FOREIGN KEY"
	UniqueKey  = "UNIQUE"
)

// Key is a constraint that informs tools and is not enforced.
type Key struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	Columns []string `json:"columns"`
	Rely    bool     `json:"rely,omitempty"`
	// References and ReferencedColumns belong to a foreign key.
	References        Name     `json:"references,omitempty"`
	ReferencedColumns []string `json:"referencedColumns,omitempty"`
}

// Function is the signature of a function written in SQL. Its entry's View has the result's columns.
type Function struct {
	Params  []Param `json:"params"`
	IsTable bool    `json:"isTable,omitempty"`
}

// Param is a function's parameter.
type Param struct {
	Name string `json:"name"`
	// Type is in Spark's SQL, and Default in the body's dialect.
	Type    string `json:"type"`
	Default string `json:"default,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// IsTable reports whether e is a managed or external table.
func (e *Entry) IsTable() bool { return e.Kind == KindManaged || e.Kind == KindExternal }

// View is a view's definition.
type View struct {
	SQL     string `json:"sql"`
	Dialect string `json:"dialect"`
	// Catalog and SearchPath are where the names in SQL are looked up.
	Catalog    string       `json:"catalog"`
	SearchPath []string     `json:"searchPath"`
	Columns    []ViewColumn `json:"columns"`
	// ANSI and TimeZone are the settings under which it was made. Where one is missing, the reader's applies.
	ANSI     *bool  `json:"ansi,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
}

// ViewColumn is a column of a view as it was when the view was made.
type ViewColumn struct {
	Name string `json:"name"`
	// Type is in Spark's SQL.
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
	// Source is the name that the query gave the column.
	Source string `json:"source"`
}
