package pipeline

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

const (
	declarationKey     = "declaration"
	declarationVersion = 1
	autoCompact        = "delta.autoOptimize.autoCompact"
	fullHint           = "REFRESH PIPELINE with FULL, or outside a pipeline CREATE OR REPLACE, builds the table anew from what its sources still hold."
)

// declaration is the progress record that says which statement defined the table.
type declaration struct {
	Version     int    `json:"version"`
	Fingerprint string `json:"fingerprint"`
	// Properties are the keys that it set, which go when a later one leaves them out.
	Properties []string `json:"properties,omitempty"`
}

func (s *step) declaration(ctx context.Context) (d declaration, err error) {
	records, err := s.write.Progress(ctx, declarationKey)
	if err != nil || len(records) == 0 {
		return d, err
	}
	if err := json.Unmarshal(records[0], &d); err != nil || d.Version > declarationVersion {
		return d, sqlerr.New(sqlerr.FeatureNotSupported, "DEFINITION_FORMAT_TOO_NEW", "%s was last refreshed by a later release of deltasql.", s.dataset.Name)
	}
	return d, nil
}

// prepare finds out whether the table starts afresh, and if so hides its progress from the flow.
func (s *step) prepare(ctx context.Context, full bool) error {
	if full && s.dataset.Streaming && !allowsReset(s.start) {
		return sqlerr.New(sqlerr.WrongObjectType, "FULL_REFRESH_NOT_ALLOWED", "The streaming table %s cannot be emptied, because its property %s is false.", s.dataset.Name, resetAllowed)
	}
	if s.fresh = full || s.target.New; !s.fresh {
		last, err := s.declaration(ctx)
		if err != nil {
			return err
		}
		s.redeclared = last.Fingerprint != s.dataset.fingerprint()
		s.fresh = s.redeclared && !s.dataset.Streaming
	}
	if s.fresh {
		for _, key := range s.start.ProgressKeys() {
			s.write.Snapshot = s.write.Snapshot.ClearProgress(key)
		}
	}
	return nil
}

// shape makes the table fit its declaration and the columns that the flow gives, which may be nil if it does not
// know them. Every step calls it before it writes rows or progress. A view whose columns change becomes fresh.
func (s *step) shape(ctx context.Context, columns []types.Field) error {
	s.planned = true
	columns, err := s.labelled(columns)
	if err != nil {
		return err
	}
	err = s.fitTable(ctx, columns)
	s.shaped, s.inDeclaration = err == nil, err != nil && sqlerr.From(err).Pos != 0
	return err
}

func (s *step) fitTable(ctx context.Context, columns []types.Field) error {
	declared, table := s.dataset.Table.Columns != nil, s.write.Snapshot
	switch {
	case s.fresh && !s.defined, len(table.Fields()) == 0 && (columns != nil || s.redeclared):
		return s.define(ctx, columns)
	case !s.dataset.Streaming && !declared && columns != nil && !sameColumns(table.Fields(), columns):
		s.fresh = true
		return s.define(ctx, columns)
	case !s.dataset.Streaming:
		return nil
	}
	if !declared && columns != nil {
		if err := s.merge(ctx, columns); err != nil {
			return err
		}
	}
	if s.redeclared && !s.defined {
		return s.alter(ctx, columns)
	}
	return nil
}

func sameColumns(a, b []types.Field) bool {
	return slices.EqualFunc(a, b, func(x, y types.Field) bool {
		return x.Name == y.Name && x.Type.Kind == y.Type.Kind && (x.Type.IsNested() && sameColumns(x.Type.Fields, y.Type.Fields) || x.Type.Unbounded().Equal(y.Type.Unbounded()))
	})
}

// define empties the table and gives it the declared definition.
func (s *step) define(ctx context.Context, columns []types.Field) error {
	declared := s.dataset.Table
	if len(columns) == 0 && declared.Columns == nil {
		// What names a column waits for the first flow.
		declared = &ast.CreateTable{Comment: declared.Comment, Properties: slices.DeleteFunc(slices.Clone(declared.Properties), func(p ast.Property) bool {
			return strings.EqualFold(p.Key, "delta.dataSkippingStatsColumns")
		})}
	}
	def, err := s.definition(ctx, declared, columns)
	if err != nil {
		return err
	}
	next, err := s.write.Snapshot.Define(def)
	if err != nil {
		return err
	}
	s.write.Snapshot = next
	return s.noteDeclaration(ctx)
}

// definition has a streaming table compact the small files of its batches, unless it says otherwise.
func (s *step) definition(ctx context.Context, declared *ast.CreateTable, columns []types.Field) (delta.Definition, error) {
	def, err := s.Definition(ctx, declared, s.entry, columns)
	if err != nil {
		return def, err
	}
	if _, given := lookup(def.Properties, autoCompact); !given && s.dataset.Streaming {
		def.Properties[autoCompact] = "true"
	}
	if value, given := lookup(def.Properties, resetAllowed); given {
		_, err = parseSwitch(resetAllowed, value)
	}
	return def, err
}

func (s *step) noteDeclaration(ctx context.Context) error {
	if s.defined = true; s.dry {
		return nil
	}
	d := declaration{Version: declarationVersion, Fingerprint: s.dataset.fingerprint()}
	for _, p := range s.dataset.Table.Properties {
		d.Properties = append(d.Properties, p.Key)
	}
	record, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return s.write.SetProgress(ctx, declarationKey, record)
}

// merge adds to a streaming table the columns that it lacks. Those that it has must be able to hold the new values.
func (s *step) merge(ctx context.Context, columns []types.Field) error {
	if err := s.checkFit(s.write.Snapshot.Fields(), columns, nil); err != nil {
		return err
	}
	next, err := s.Evolve(ctx, s.write.Snapshot, columns)
	if err == nil {
		s.write.Snapshot = next
	}
	return err
}

func (s *step) checkFit(old, columns []types.Field, parent []string) error {
	for _, f := range columns {
		i := types.FieldIndex(old, f.Name)
		if i < 0 {
			continue
		}
		path, from, to := append(slices.Clip(parent), f.Name), f.Type.Unbounded(), old[i].Type.Unbounded()
		switch {
		case from.IsNested() && from.Kind == to.Kind:
			if err := s.checkFit(to.Fields, from.Fields, path); err != nil {
				return err
			}
		case from.Kind == types.KindNull, to.Kind == types.KindNull, from.Equal(to), delta.Widens(from, to):
		case s.write.Snapshot.WidensTypes() && delta.Widens(to, from) && from.IsInteger() == to.IsInteger():
		default:
			return sqlerr.New("42825", "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", "The column %s of the streaming table %s is %s, and cannot become %s without a full refresh.",
				types.Quote(path...), s.dataset.Name, to.SQL(), from.SQL()).WithHint("Cast it to the old type. %s", fullHint)
		}
	}
	return nil
}

// alter gives a streaming table a new declaration, and keeps its rows.
func (s *step) alter(ctx context.Context, columns []types.Field) error {
	last, err := s.declaration(ctx)
	if err != nil {
		return err
	}
	wanted, err := s.definition(ctx, s.dataset.Table, s.write.Snapshot.Fields())
	if err != nil {
		return err
	}
	if s.dataset.Table.Columns != nil {
		if err := s.merge(ctx, wanted.Fields); err != nil {
			return err
		}
		columns = wanted.Fields
	}
	def := s.write.Snapshot.Definition()
	if err := s.checkLayout(def, wanted); err != nil {
		return err
	}
	if err := s.checkRules(def, wanted); err != nil {
		return err
	}
	maps.DeleteFunc(def.Properties, func(key, _ string) bool {
		return delta.IsCheckKey(key) || slices.ContainsFunc(last.Properties, func(set string) bool { return strings.EqualFold(set, key) })
	})
	maps.Copy(def.Properties, wanted.Properties)
	def.Description = wanted.Description
	for i, f := range def.Fields {
		at := types.FieldIndex(columns, f.Name)
		def.Fields[i].NotNull = f.NotNull && at >= 0 && s.dataset.Table.Columns != nil && columns[at].NotNull
		if at >= 0 && columns[at].Metadata["comment"] != nil {
			def.Fields[i] = withComment(f, columns[at].Metadata["comment"], def.Fields[i].NotNull)
		}
	}
	next, err := s.write.Snapshot.Alter(def)
	if err != nil {
		return err
	}
	s.write.Snapshot = next
	return s.noteDeclaration(ctx)
}

func withComment(f types.Field, comment any, notNull bool) types.Field {
	metadata := map[string]any{}
	maps.Copy(metadata, f.Metadata)
	metadata["comment"] = comment
	f.Metadata, f.NotNull = metadata, notNull
	return f
}

func (s *step) checkLayout(old, wanted delta.Definition) error {
	sameNames := func(a, b []string) bool { return slices.EqualFunc(a, b, strings.EqualFold) }
	if sameNames(old.PartitionColumns, wanted.PartitionColumns) && slices.EqualFunc(old.ClusterBy, wanted.ClusterBy, sameNames) {
		return nil
	}
	return sqlerr.New("42000", "CANNOT_UPDATE_PARTITION_COLUMNS", "The partitioning or clustering of the streaming table %s cannot change without a full refresh.", s.dataset.Name).
		WithHint(fullHint)
}

// checkRules refuses a new rule that the rows already written need not meet.
func (s *step) checkRules(old, wanted delta.Definition) error {
	refuse := func(what, name string) error {
		return sqlerr.New("42000", "CANNOT_UPDATE_TABLE_SCHEMA", "The streaming table %s cannot be given %s %s without a full refresh.", s.dataset.Name, what, types.Quote(name)).WithHint(fullHint)
	}
	for key, text := range wanted.Properties {
		if delta.IsCheckKey(key) && old.Properties[key] != text {
			return refuse("the CHECK constraint", key[strings.LastIndexByte(key, '.')+1:])
		}
	}
	if s.dataset.Table.Columns == nil {
		return nil
	}
	for _, f := range wanted.Fields {
		was := old.Fields[types.FieldIndex(old.Fields, f.Name)]
		if f.NotNull && !was.NotNull {
			return refuse("NOT NULL for", f.Name)
		}
		for _, key := range []string{types.GenerationKey, types.IdentityStepKey, types.DefaultKey} {
			now, _ := json.Marshal(f.Metadata[key])
			if before, _ := json.Marshal(was.Metadata[key]); string(now) != string(before) {
				return refuse("another default or generated value for", f.Name)
			}
		}
	}
	return nil
}
