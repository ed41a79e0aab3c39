package command

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/engine/command/internal/layout"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

const (
	defaultFileBytes     = 256 << 20
	defaultAutoFileBytes = 128 << 20
)

// orDefaults fills in what the settings leave open.
func (s FileSizes) orDefaults(table *delta.Snapshot, otherwise int64) FileSizes {
	s.Max = cmp.Or(s.Max, table.TargetFileSize(), otherwise)
	s.Min = cmp.Or(s.Min, s.Max/2)
	return s
}

func (e *Env) optimize(s *ast.Optimize) (*Command, error) {
	return maintenance("OPTIMIZE", optimizeFields, func(ctx context.Context) ([]Row, error) {
		r, err := e.beginRearranging(ctx, s.Table, s.Where, "OPTIMIZE")
		if err != nil {
			return nil, err
		}
		defer r.write.Abort()
		if err := r.chooseKeys(s); err != nil {
			return nil, sqlerr.Locate(err, s.Table.Position())
		}
		err = r.plan(func(files []layout.File) [][]layout.File {
			if r.keys == nil {
				return layout.Compact(files, r.sizes.Min, r.sizes.Max, 1)
			}
			if r.liquid && !s.Full {
				// A change of keys applies to new rows only, until FULL asks for the rest.
				files = slices.DeleteFunc(files, func(f layout.File) bool { return f.Cube == "" && r.table.IsClustered(f.Number) })
			}
			return layout.Cubes(files, cubeBytes)
		})
		if err != nil {
			return nil, err
		}
		operation := r.optimizeOperation(s.Where, false)
		if r.liquid {
			operation.Parameters["isFull"] = strconv.FormatBool(s.Full)
		}
		return r.run(ctx, operation)
	}), nil
}

func (e *Env) reorg(s *ast.Reorg) (*Command, error) {
	return maintenance("REORG", optimizeFields, func(ctx context.Context) ([]Row, error) {
		r, err := e.beginRearranging(ctx, s.Table, s.Where, "REORG")
		if err != nil {
			return nil, err
		}
		defer r.write.Abort()
		stale := make([]bool, r.table.NumFiles())
		err = e.eachWithProgress(ctx, "REORG has looked at %d of %d files.", len(r.candidates), func(ctx context.Context, i int) (err error) {
			stale[r.candidates[i]], err = e.Logs.HoldsRemovedData(ctx, r.table, r.candidates[i])
			return err
		})
		if err != nil {
			return nil, err
		}
		err = r.plan(func(files []layout.File) [][]layout.File {
			return layout.Pack(slices.DeleteFunc(files, func(f layout.File) bool { return !stale[f.Number] }), r.sizes.Max)
		})
		if err != nil {
			return nil, err
		}
		parameters := whereParameters(s.Where)
		parameters["applyPurge"] = "true"
		return r.run(ctx, delta.Operation{Name: "REORG", Parameters: parameters})
	}), nil
}

// Compacts reports whether a table is to be compacted after each write.
func (s UpkeepSettings) Compacts(table *delta.Snapshot) bool {
	if s.AutoCompact != nil {
		return *s.AutoCompact
	}
	return table.AsksForAutoCompaction()
}

// AutoCompact stages the compaction of those of a table's partitions that have many small files.
func (e *Env) AutoCompact(ctx context.Context, location string) error {
	w, err := e.Txn.Write(ctx, txn.Target{Location: location})
	if err != nil {
		return err
	}
	defer w.Abort()
	if w.Snapshot.Metadata() == nil {
		return nil // it was deleted meanwhile
	}
	r := e.newRearrangement(location, w, e.Upkeep.AutoSizes.orDefaults(w.Snapshot, defaultAutoFileBytes))
	err = r.plan(func(files []layout.File) [][]layout.File {
		files = slices.DeleteFunc(files, func(f layout.File) bool { return r.table.IsClustered(f.Number) })
		return layout.Compact(files, r.sizes.Min, r.sizes.Max, e.Upkeep.AutoMinFiles)
	})
	if err == nil {
		_, err = r.run(ctx, r.optimizeOperation(nil, true))
	}
	return err
}

func (e *Env) beginRearranging(ctx context.Context, name ast.ObjectName, where *ast.StoredExpr, statement string) (*rearrangement, error) {
	o, _, err := e.maintainedTable(ctx, name, statement)
	if err != nil {
		return nil, err
	}
	w, err := e.Txn.Write(ctx, txn.Target{Location: o.Location, Entry: o.Entry})
	if err != nil {
		return nil, err
	}
	r := e.newRearrangement(o.Name.Dotted(), w, e.Upkeep.Sizes.orDefaults(w.Snapshot, defaultFileBytes))
	switch {
	case where == nil:
	case statement == "OPTIMIZE" && len(r.table.ClusteringColumns()) > 0:
		err = sqlerr.New(sqlerr.SyntaxError, "DELTA_CLUSTERING_WITH_PARTITION_PREDICATE",
			"The table %s is clustered and has no partitions, so OPTIMIZE takes no WHERE.", o.Name).At(where.Expr.Position())
	default:
		r.candidates, err = e.filesWhere(ctx, o.Name, r.table, where.Expr)
	}
	if err != nil {
		w.Abort()
		return nil, err
	}
	return r, nil
}

// chooseKeys settles by which columns rows are clustered, if by any.
func (r *rearrangement) chooseKeys(s *ast.Optimize) (err error) {
	clustering := r.table.ClusteringColumns()
	r.liquid = len(clustering) > 0
	switch {
	case r.liquid && s.ZOrderBy != nil:
		return sqlerr.New("42613", "DELTA_CLUSTERING_WITH_ZORDER_BY",
			"The table is clustered by %s, so OPTIMIZE takes no ZORDER BY.", strings.Join(clustering, ", ")).At(s.ZOrderBy[0].Position())
	case !r.liquid && s.Full:
		return sqlerr.New(sqlerr.FeatureNotSupported, "DELTA_OPTIMIZE_FULL_NOT_SUPPORTED", "OPTIMIZE FULL needs a table with CLUSTER BY columns.")
	}
	if r.keys, err = r.table.ClusterKeys(); err != nil {
		return err
	}
	for _, name := range s.ZOrderBy {
		key, err := r.table.ClusterKey(name.Parts)
		switch {
		case err != nil:
			return sqlerr.Locate(err, name.Position())
		case !key.HasStatistics:
			return sqlerr.New("KD00D", "DELTA_ZORDERING_ON_COLUMN_WITHOUT_STATS",
				"Ordering by %s would skip no files, because the table collects no statistics for it.", types.Quote(name.Parts...)).
				WithHint("Name it in the property delta.dataSkippingStatsColumns.").At(name.Position())
		}
		r.keys = append(r.keys, key)
	}
	return nil
}

func (r *rearrangement) optimizeOperation(where *ast.StoredExpr, auto bool) delta.Operation {
	parameters := whereParameters(where)
	parameters["zOrderBy"], parameters["clusterBy"], parameters["auto"] = "[]", "[]", strconv.FormatBool(auto)
	names := []string{}
	for _, key := range r.keys {
		names = append(names, key.Name)
	}
	if r.liquid {
		parameters["clusterBy"] = jsonText(names)
	} else {
		parameters["zOrderBy"] = jsonText(names)
	}
	return delta.Operation{Name: "OPTIMIZE", Parameters: parameters}
}
