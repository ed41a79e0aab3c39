package command

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/types"
)

// declaredLocation returns what LOCATION or the option path says, or "".
func declaredLocation(s *ast.CreateTable) (string, error) {
	path := s.Location
	for _, option := range s.Options {
		if !strings.EqualFold(option.Key, "path") {
			continue
		}
		if path != nil {
			return "", sqlerr.New("42613", "DUPLICATE_CLAUSES", "The table's location is given twice.").At(option.Position())
		}
		path = &option.Value
	}
	if path == nil {
		return "", nil
	}
	return resolve.Location(*path)
}

// checkOutsideWarehouse keeps other tables away from directories that DROP may one day delete, and
// managed tables out of reach of another table's VACUUM.
func (e *Env) checkOutsideWarehouse(location string) error {
	if warehouse := e.Catalog.Warehouse(); liesIn(location, warehouse) || liesIn(warehouse, location) {
		return sqlerr.New("42K05", "LOCATION_OVERLAP", "The location %s overlaps %s, where the managed tables are kept.", location, e.Catalog.Warehouse())
	}
	return nil
}

// liesIn reports whether a location is dir or lies below it, as they are written or by any link.
func liesIn(location, dir string) bool {
	return access.Within(location, dir) || access.Within(object.WithoutLinks(location), object.WithoutLinks(dir))
}

// checkFree makes sure that the statement has columns to define, and buries nothing that it was not told to replace.
func (e *Env) checkFree(ctx context.Context, s *ast.CreateTable, c *creation, def delta.Definition) error {
	location := c.target.Location
	switch {
	case len(def.Fields) == 0 && c.target.Entry != nil && c.target.Entry.Location == "" && s.Query == nil:
		e.Notice("The table " + c.name.String() + " has no columns. It takes them from the first COPY INTO.")
		return nil
	case len(def.Fields) == 0 && (c.present != nil || c.target.Entry != nil && c.target.Entry.Location == ""):
		return sqlerr.New(sqlerr.SyntaxError, "DELTA_CREATE_TABLE_MISSING_SCHEMA", "The table %s needs a list of columns or AS SELECT.", c.name)
	case len(def.Fields) == 0:
		return sqlerr.New(sqlerr.SyntaxError, "DELTA_CREATE_EXTERNAL_TABLE_WITHOUT_TXN_LOG",
			"There is no Delta table at %s to take the columns from.", location).WithHint("Check the path, or list the columns to make a new table.")
	case c.present != nil && s.Replace:
		return nil
	case c.present == nil:
		_, err := e.Files.Stat(ctx, location+"/"+delta.UnfinishedMarker)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if occupied, err := e.holdsFiles(ctx, location, err == nil); !occupied {
			return err
		}
		if exists, _ := e.Logs.Exists(ctx, location); exists {
			return createdMeanwhile(location)
		}
	}
	return sqlerr.New(sqlerr.SyntaxError, "DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION", "The table %s cannot be made at %s, which is not empty.", c.name, location)
}

func createdMeanwhile(location string) error {
	return sqlerr.New(sqlerr.SerializationFailure, "DELTA_PROTOCOL_CHANGED", "Another writer created the table at %s first.", location)
}

// holdsFiles passes over empty directories, which a rollback leaves behind, and over what a crash does.
func (e *Env) holdsFiles(ctx context.Context, path string, unfinished bool) (bool, error) {
	info, err := e.Files.Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil || !info.IsDir {
		return err == nil, err
	}
	entries, err := e.Files.List(ctx, path, "")
	for _, entry := range entries {
		if entry.IsLink {
			return true, nil
		}
		if !entry.IsDir && delta.IsLeftover(entry.Name, unfinished) {
			continue
		}
		if found, err := e.holdsFiles(ctx, path+"/"+entry.Name, unfinished); found || err != nil {
			return found, err
		}
	}
	return false, err
}

// checkMatches compares what CREATE TABLE says with the table that it is to register.
func checkMatches(table *delta.Snapshot, def delta.Definition) error {
	differs := func(class, what, stated, actual string) error {
		return sqlerr.New("42KD7", "DELTA_CREATE_TABLE_"+class, "The table at %s does not have the %s given: it has %s, not %s.", table.Location(), what, actual, stated).
			WithHint("Give only the name and LOCATION to register a table as it is.")
	}
	metadata := table.Metadata()
	if len(def.Fields) > 0 && !sameColumns(def.Fields, table.Fields()) {
		return differs("SCHEME_MISMATCH", "columns", columnList(def.Fields), columnList(table.Fields()))
	}
	if (len(def.Fields) > 0 || len(def.PartitionColumns) > 0) && !slices.EqualFunc(def.PartitionColumns, table.PartitionColumns(), strings.EqualFold) {
		return differs("WITH_DIFFERENT_PARTITIONING", "partition columns", "("+strings.Join(def.PartitionColumns, ", ")+")", "("+strings.Join(table.PartitionColumns(), ", ")+")")
	}
	stated, actual := dottedPaths(def.ClusterBy), dottedPaths(table.Definition().ClusterBy)
	if stated != nil && !slices.EqualFunc(stated, actual, strings.EqualFold) {
		return differs("WITH_DIFFERENT_CLUSTERING", "clustering columns", "("+strings.Join(stated, ", ")+")", "("+strings.Join(actual, ", ")+")")
	}
	for key, value := range def.Properties {
		if actual, set := metadata.Properties[key]; !set || actual != value {
			return differs("WITH_DIFFERENT_PROPERTY", "properties", propertyList(def.Properties), propertyList(metadata.Properties))
		}
	}
	if def.Description != "" && def.Description != metadata.Description {
		return differs("WITH_DIFFERENT_PROPERTY", "comment", "'"+def.Description+"'", "'"+metadata.Description+"'")
	}
	return nil
}

// sameColumns matches by name, as Delta does.
func sameColumns(stated, actual []types.Field) bool {
	return len(stated) == len(actual) && !slices.ContainsFunc(actual, func(f types.Field) bool {
		i := types.FieldIndex(stated, f.Name)
		return i < 0 || stated[i].NotNull != f.NotNull || !strings.EqualFold(stated[i].Type.String(), f.Type.String()) ||
			generationClause(stated[i]) != "" && generationClause(f) == ""
	})
}

func columnList(fields []types.Field) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = types.QuoteIfNeeded(f.Name) + " " + f.Type.SQL()
		if f.NotNull {
			parts[i] += " NOT NULL"
		}
		parts[i] += generationClause(f)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
