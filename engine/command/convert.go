package command

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

func (e *Env) convertToDelta(s *ast.Convert) (*Command, error) {
	return definition("CONVERT", func(ctx context.Context) error {
		return sqlerr.Locate(e.runConvert(ctx, s), s.Table.Position())
	})
}

func (e *Env) runConvert(ctx context.Context, s *ast.Convert) error {
	o, err := e.object(ctx, s.Table)
	if err == nil && (o.Files == nil || o.Files.Format != "parquet" || o.IsView()) {
		o, err = e.deltaTable(ctx, s.Table, "CONVERT TO DELTA")
	}
	if err != nil {
		return err
	}
	switch _, err := e.Txn.Snapshot(ctx, o.Location); {
	case err == nil && o.Files != nil && o.Entry != nil:
		return e.nameAsDelta(ctx, o)
	case err == nil:
		return e.skip(o.Name, "is a Delta table already")
	case !errors.Is(err, delta.ErrNoTable):
		return err
	}
	if err := e.checkConvertible(ctx, o); err != nil {
		return err
	}
	w, err := e.Txn.Write(ctx, txn.Target{Location: o.Location})
	if err != nil {
		return err
	}
	defer w.Abort()
	if w.Snapshot.Metadata() != nil {
		return createdMeanwhile(o.Location)
	}
	table, files, err := e.defineParquet(ctx, s, o, w.Snapshot)
	if err != nil {
		return err
	}
	if !s.NoStatistics {
		err = e.eachWithProgress(ctx, "CONVERT TO DELTA has the statistics of %d of %d files.", len(files), func(ctx context.Context, i int) error {
			return e.Logs.CollectStats(ctx, table, &files[i])
		})
		if err != nil {
			return err
		}
	}
	// They are not among the write's own files, which a rollback deletes.
	w.Snapshot = table.Append(files)
	count := strconv.Itoa(len(files))
	w.Stage(e.signed(delta.Operation{Name: "CONVERT", Metrics: map[string]string{"numConvertedFiles": count}, Parameters: map[string]string{
		"numFiles": count, "partitionedBy": jsonText(table.PartitionColumns()), "collectStats": strconv.FormatBool(!s.NoStatistics), "sourceFormat": "parquet",
	}}))
	return e.nameAsDelta(ctx, o)
}

// nameAsDelta lets the name of a Parquet table stand for the Delta table at its location.
func (e *Env) nameAsDelta(ctx context.Context, o *resolve.Object) error {
	if o.Entry == nil {
		return nil
	}
	entry, err := e.reread(ctx, o.Entry)
	if entry == nil {
		return err
	}
	entry.Files, entry.Comment, entry.Properties = nil, "", nil
	return e.Txn.Names().Put(entry)
}

// givenDefinition is what the statement, or the catalog of a Parquet table, says of the table.
func givenDefinition(s *ast.Convert, o *resolve.Object) (def delta.Definition, partitioning []types.Field, err error) {
	def.Properties = map[string]string{}
	for _, column := range s.PartitionedBy {
		partitioning, def.PartitionColumns = append(partitioning, declaredField(column)), append(def.PartitionColumns, column.Name)
	}
	if o.Entry == nil {
		return def, partitioning, nil
	}
	stored := o.Entry.Files
	for name := range stored.Options {
		if !strings.EqualFold(name, "mergeSchema") {
			return def, nil, sqlerr.Unsupported("Converting a table that has the option %s", name).WithHint("Copy its rows with CREATE TABLE ... AS SELECT.")
		}
	}
	if def.Fields, err = resolve.FileFields(stored); err != nil {
		return def, nil, err
	}
	own := def.Fields[len(def.Fields)-len(stored.PartitionColumns):]
	if partitioning != nil && !sameColumns(partitioning, own) {
		return def, nil, sqlerr.New("KD009", "DELTA_UNEXPECTED_PARTITION_SCHEMA_FROM_USER", "The table %s is partitioned by %s, not by %s.", o.Name, columnList(own), columnList(partitioning))
	}
	maps.Copy(def.Properties, o.Entry.Properties)
	def.PartitionColumns, def.Description = stored.PartitionColumns, o.Entry.Comment
	return def, own, nil
}

func (e *Env) checkConvertible(ctx context.Context, o *resolve.Object) error {
	switch info, err := e.Files.Stat(ctx, o.Location); {
	case errors.Is(err, fs.ErrNotExist):
		return sqlerr.New(sqlerr.UndefinedFile, "PATH_NOT_FOUND", "The path %s does not exist.", o.Location)
	case err != nil:
		return err
	case o.Files == nil:
		return sqlerr.New(sqlerr.FeatureNotSupported, "DELTA_CONVERT_NON_PARQUET_TABLE", "There is no Delta table at %s.", o.Location).
			WithHint("To convert its Parquet files, write CONVERT TO DELTA parquet.`path`.")
	case !info.IsDir:
		return sqlerr.New(sqlerr.WrongObjectType, "DELTA_CONVERT_NOT_A_DIRECTORY", "%s is a file, and a table needs a directory.", o.Location)
	}
	return e.checkOutsideWarehouse(o.Location)
}

// defineParquet lists a directory's files, and defines a table with all the columns that they
// have, or with those of the Parquet table that stands for them.
func (e *Env) defineParquet(ctx context.Context, s *ast.Convert, o *resolve.Object, absent *delta.Snapshot) (*delta.Snapshot, []delta.AddFile, error) {
	def, partitioning, err := givenDefinition(s, o)
	if err != nil {
		return nil, nil, err
	}
	location := absent.Location()
	files, err := e.Logs.ListParquet(ctx, location, partitioning, e.Zone)
	if err != nil {
		return nil, nil, err
	}
	if len(files) == 0 {
		return nil, nil, sqlerr.New("42K03", "DELTA_EMPTY_DIRECTORY", "There is no Parquet file in %s.", location)
	}
	var mu sync.Mutex
	schemas, distinct := make([]*types.Type, len(files)), map[string]*types.Type{}
	err = e.requestWithProgress(ctx, location, "CONVERT TO DELTA has read the columns of %d of %d files.", len(files), func(ctx context.Context, i int) error {
		f, err := e.Logs.OpenParquet(ctx, location, files[i])
		if err != nil {
			return err
		}
		schema := types.Struct(slices.DeleteFunc(relax(f.Fields()), func(f types.Field) bool { return types.FieldIndex(partitioning, f.Name) >= 0 })...)
		mu.Lock()
		defer mu.Unlock()
		schemas[i] = cmp.Or(distinct[schema.SQL()], schema)
		distinct[schema.SQL()] = schemas[i]
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	merged := types.Struct(def.Fields...).Unbounded()
	for i, schema := range schemas {
		if i == 0 || schema != schemas[i-1] {
			if merged, err = unionOfStored(merged, schema, nil, files[i].Path); err != nil {
				return nil, nil, err
			}
		}
	}
	if def.Fields == nil {
		def.Fields = slices.Concat(merged.Fields, partitioning)
	} else {
		// Nothing has held the files to the length of a CHAR or VARCHAR.
		def.Fields = types.Struct(def.Fields...).Unbounded().Fields
	}
	if e.mapIfNeeded(def.Fields, def.Properties); def.Properties[mappingProperty] != "" {
		absent.MapInPlace(&def)
	}
	table, err := absent.Define(def)
	return table, files, err
}

// unionOfStored adds the fields of b, which is from file, to those of a. Leaves must agree, because
// not every reader can widen what a file stores.
func unionOfStored(a, b *types.Type, path []string, file string) (*types.Type, error) {
	switch {
	case a.Kind == types.KindNull:
		return b, nil
	case b.Kind == types.KindNull, !a.IsNested() && a.Equal(b):
		return a, nil
	case a.Kind != b.Kind || !a.IsNested():
		return nil, sqlerr.New("22005", "DELTA_FAILED_TO_MERGE_FIELDS",
			"The column %s is %s in the file %s, and %s in the table or in earlier files.", types.Quote(path...), b.SQL(), file, a.SQL())
	}
	merged := &types.Type{Kind: a.Kind, Fields: slices.Clone(a.Fields)}
	for i, f := range b.Fields {
		if a.Kind == types.KindStruct {
			i = types.FieldIndex(a.Fields, f.Name)
		}
		if i < 0 {
			merged.Fields = append(merged.Fields, f)
			continue
		}
		var err error
		if merged.Fields[i].Type, err = unionOfStored(a.Fields[i].Type, f.Type, append(slices.Clip(path), f.Name), file); err != nil {
			return nil, err
		}
	}
	return merged, nil
}
