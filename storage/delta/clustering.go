package delta

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/types"
)

const (
	clusteringDomain     = "delta.clustering"
	liquidDomain         = "delta.liquid"
	maxClusteringColumns = 4
)

// clusterBy stages the columns, each a path through structs, by which OPTIMIZE clusters the table.
// With none, the table is no longer clustered. New files have statistics for them in any case.
func (s *Snapshot) clusterBy(columns [][]string) (*Snapshot, error) {
	switch {
	case s.clustersTheOldWay():
		return nil, sqlerr.Unsupported("Changing the clustering of a table with the feature liquid").
			WithHint("Copy its rows with CREATE TABLE ... CLUSTER BY ... AS SELECT.")
	case len(columns) == 0 && !s.supports("clustering"):
		return s, nil
	case len(columns) > 0 && len(s.metadata.PartitionColumns) > 0:
		return nil, sqlerr.New(sqlerr.SyntaxError, "DELTA_ALTER_TABLE_CLUSTER_BY_ON_PARTITIONED_TABLE_NOT_ALLOWED", "A partitioned table cannot be clustered.")
	case len(columns) > maxClusteringColumns:
		return nil, sqlerr.New("54000", "DELTA_CLUSTER_BY_INVALID_NUM_COLUMNS",
			"A table can be clustered by at most %d columns, not %d.", maxClusteringColumns, len(columns))
	}
	var paths [][]string
	for _, column := range columns {
		fields := findField(s.fields, column)
		if fields == nil {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "DELTA_COLUMN_NOT_FOUND_IN_SCHEMA",
				"The clustering column %s is not a column of the table.", types.Quote(column...))
		}
		if t := fields[len(fields)-1].Type; !t.IsNumeric() && !t.IsDatetime() && t.Kind != types.KindDate && t.Kind != types.KindString {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "DELTA_CLUSTERING_COLUMNS_DATATYPE_NOT_SUPPORTED",
				"The column %s cannot cluster a table, because files have no bounds for its type %s.", types.Quote(column...), t.SQL())
		}
		path := s.physicalPath(fields)
		if slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(path, other) }) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The clustering column %s appears twice.", types.Quote(column...))
		}
		paths = append(paths, path)
	}
	return s.withClustering(paths), nil
}

// clusteredBy is clusterBy, unless the table is clustered that way already.
func (s *Snapshot) clusteredBy(columns [][]string) (*Snapshot, error) {
	if slices.EqualFunc(columns, s.clusteringKeys(), slices.Equal) {
		return s, nil
	}
	return s.clusterBy(columns)
}

// clusteringKeys returns the paths of the clustering columns, as the schema names them.
func (s *Snapshot) clusteringKeys() (keys [][]string) {
	for _, path := range s.clusteringPaths() {
		keys = append(keys, s.logicalPath(path))
	}
	return keys
}

// clustersTheOldWay reports whether the table keeps its keys as Databricks did before the protocol had clustering.
func (s *Snapshot) clustersTheOldWay() bool { return s.supports("liquid") && !s.supports("clustering") }

func (s *Snapshot) withClustering(paths [][]string) *Snapshot {
	if s.clustersTheOldWay() {
		columns := make([]map[string][]string, len(paths))
		for i, path := range paths {
			columns[i] = map[string][]string{"physicalName": path}
		}
		configuration := map[string]any{"clusteringColumns": columns, "domainName": liquidDomain}
		return s.withDomain(domainMetadata{Domain: liquidDomain, Configuration: jsonText(configuration)}, "liquid")
	}
	configuration := map[string]any{"clusteringColumns": append([][]string{}, paths...), "domainName": clusteringDomain}
	return s.withDomain(domainMetadata{Domain: clusteringDomain, Configuration: jsonText(configuration)}, "clustering")
}

// ClusteringColumns names the columns by which the table is clustered, with dots before nested fields.
func (s *Snapshot) ClusteringColumns() []string {
	names := []string{}
	for _, path := range s.clusteringPaths() {
		names = append(names, s.logicalName(path))
	}
	return names
}

// clusteringPaths returns the physical paths of the clustering columns.
func (s *Snapshot) clusteringPaths() (paths [][]string) {
	configuration, ok := s.domain(clusteringDomain)
	if !ok {
		configuration, _ = s.domain(liquidDomain)
	}
	for it := jsonscan.Array(jsonscan.Find([]byte(configuration), "clusteringColumns")); it.Next(); {
		paths = append(paths, clusteringPath(it.Value))
	}
	return paths
}

// clusteringPath reads a physical path, which is one name, a list of them, or an object with such a list.
func clusteringPath(value []byte) (path []string) {
	if jsonscan.IsString(value) {
		return []string{string(jsonscan.AppendText(nil, value))}
	}
	if list := jsonscan.Find(value, "physicalName"); list != nil {
		value = list
	}
	for it := jsonscan.Array(value); it.Next(); {
		path = append(path, string(jsonscan.AppendText(nil, it.Value)))
	}
	return path
}

func (s *Snapshot) logicalPath(physical []string) (path []string) {
	fields := s.fields
	for _, name := range physical {
		if i := slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(s.physicalName(f), name) }); i >= 0 {
			name, fields = fields[i].Name, fields[i].Type.Fields
		}
		path = append(path, name)
	}
	return path
}

func (s *Snapshot) logicalName(physical []string) string {
	parts := s.logicalPath(physical)
	for i, name := range parts {
		if strings.Contains(name, ".") {
			parts[i] = types.Quote(name)
		}
	}
	return strings.Join(parts, ".")
}
