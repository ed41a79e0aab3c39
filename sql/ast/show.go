package ast

// ShowCatalogs is SHOW CATALOGS [[LIKE] Pattern].
type ShowCatalogs struct {
	Span
	Pattern *string
}

// ShowCurrentSchema is SHOW CURRENT SCHEMA|DATABASE|NAMESPACE.
type ShowCurrentSchema struct{ Span }

// ShowColumns is SHOW COLUMNS FROM|IN Table [FROM|IN Schema].
type ShowColumns struct {
	Span
	Table  ObjectName
	Schema *ObjectName
}

// ShowPartitions is SHOW PARTITIONS Table [PARTITION (...)].
type ShowPartitions struct {
	Span
	Table     ObjectName
	Partition []PartitionValue
}

// ShowProperties is SHOW TBLPROPERTIES Table [(Key)].
type ShowProperties struct {
	Span
	Table ObjectName
	Key   *string
}

// ShowCreateTable is SHOW CREATE TABLE|VIEW Table.
type ShowCreateTable struct {
	Span
	Table ObjectName
}

// ShowTableExtended is SHOW TABLE EXTENDED [FROM|IN Schema] LIKE Pattern.
type ShowTableExtended struct {
	Span
	Schema  *ObjectName
	Pattern *string
}

// ShowTables is SHOW TABLES|VIEWS [FROM|IN Schema] [[LIKE] Pattern].
type ShowTables struct {
	Span
	Views   bool
	Schema  *ObjectName
	Pattern *string
}

// ShowSchemas is SHOW SCHEMAS|DATABASES|NAMESPACES [FROM|IN Catalog] [[LIKE] Pattern].
type ShowSchemas struct {
	Span
	Catalog *ObjectName
	Pattern *string
}

// DescribeTable is DESCRIBE [TABLE] [EXTENDED|FORMATTED] Table [PARTITION (...)] [Column].
type DescribeTable struct {
	Span
	Extended  bool
	Table     ObjectName
	Partition []PartitionValue
	Column    []string
}

// DescribeQuery is DESCRIBE [QUERY] Query.
type DescribeQuery struct {
	Span
	Query *Query
}

// DescribeSchema is DESCRIBE SCHEMA|DATABASE|NAMESPACE|CATALOG [EXTENDED] Name.
type DescribeSchema struct {
	Span
	Catalog  bool
	Extended bool
	Name     ObjectName
}

// DescribeDetail is DESCRIBE DETAIL Table. A 'path' arrives as the name delta.`path`.
type DescribeDetail struct {
	Span
	Table ObjectName
}

// DescribeHistory is DESCRIBE HISTORY Table [LIMIT Limit]. A 'path' arrives as the name delta.`path`.
type DescribeHistory struct {
	Span
	Table ObjectName
	Limit *int
}
