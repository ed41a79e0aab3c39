package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/pipeline/schedule"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

const (
	pipelineKind = "PIPELINE"
	noPipeline   = "PIPELINE_NOT_FOUND"
)

// ownPipelines returns those that the user may see and run, which are the ones that the user owns.
func (e *Env) ownPipelines(ctx context.Context) ([]*catalog.Entry, error) {
	entries, err := e.Txn.Names().Pipelines(ctx)
	return e.Visible(ctx, entries), err
}

// ownPipeline finds a pipeline, which the user must own.
func (e *Env) ownPipeline(ctx context.Context, name ast.Ident) (*catalog.Entry, error) {
	entry, err := e.Txn.Names().Pipeline(ctx, name.Name)
	if err != nil {
		return nil, err
	}
	if entry != nil {
		return entry, sqlerr.Locate(e.RequireOn(ctx, entry, access.Own), name.Position())
	}
	entries, _ := e.ownPipelines(ctx) // only for a suggestion
	var names []string
	for _, other := range entries {
		names = append(names, other.Name.Last())
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, noPipeline, "There is no pipeline %s.%s", types.Quote(name.Name), sqlerr.Suggest(name.Name, names)).At(name.Position())
}

// namedPipeline is ownPipeline for a statement that takes the names of tables too.
func (e *Env) namedPipeline(ctx context.Context, name ast.ObjectName) (*catalog.Entry, error) {
	parts, err := e.parts(ctx, name)
	if err != nil {
		return nil, err
	}
	return e.ownPipeline(ctx, ast.Ident{Pos: name.Pos, Name: strings.Join(parts, ".")})
}

func (e *Env) createPipeline(s *ast.CreatePipeline) (*Command, error) {
	return definition("CREATE PIPELINE", func(ctx context.Context) error {
		name := catalog.Name{s.Name.Name}
		existing, err := e.Txn.Names().Pipeline(ctx, s.Name.Name)
		switch {
		case err != nil:
			return err
		case existing != nil && s.IfNotExists:
			return e.skip(name, "already exists")
		case existing != nil && !s.Replace:
			return sqlerr.New(sqlerr.DuplicateObject, "PIPELINE_ALREADY_EXISTS", "The pipeline %s already exists.", name).
				WithHint("Add OR REPLACE to change its definition.").At(s.Name.Position())
		case existing != nil:
			if err := e.needToRedeclare(ctx, existing); err != nil {
				return err
			}
		}
		entry := e.successor(catalog.KindPipeline, name, existing)
		entry.Comment = orEmpty(s.Comment)
		if entry.Schedule, err = schedule.Declare(s.Schedule, cmp.Or(existing, entry).Schedule); err != nil {
			return err
		}
		if entry.Pipeline, err = e.pipelineDefinition(ctx, s); err != nil {
			return err
		}
		if err := pipeline.CheckSyntax(entry); err != nil {
			return err
		}
		return e.Txn.Names().Put(entry)
	})
}

func (e *Env) pipelineDefinition(ctx context.Context, s *ast.CreatePipeline) (p *catalog.Pipeline, err error) {
	p = &catalog.Pipeline{Version: catalog.DefinitionVersion, ANSI: e.Function.ANSI, TimeZone: e.Zone.String()}
	if p.Target, err = e.pipelineTarget(ctx, s.Target); err != nil {
		return nil, sqlerr.Locate(err, s.Target.Position())
	}
	if p.Configuration, err = properties(s.Configuration); err != nil {
		return nil, err
	}
	for _, file := range s.Files {
		dialect := ast.DialectSpark
		if file.Key == "" {
			dialect = e.dialect()
		} else if err := pipeline.CheckLanguage(file.Key); err != nil {
			return nil, err
		}
		p.Files = append(p.Files, catalog.PipelineFile{Name: file.Key, Dialect: dialect.String(), SQL: file.Value})
	}
	if s.From == nil {
		return p, nil
	}
	if p.Origin, err = resolve.Location(*s.From); err != nil {
		return nil, err
	}
	if err := e.RequireFiles(ctx, p.Origin); err != nil {
		return nil, err
	}
	files, directory, err := pipeline.ReadFiles(ctx, e.Files, p.Origin)
	p.Files, p.Configuration[pipeline.DirectoryKey] = files, cmp.Or(p.Configuration[pipeline.DirectoryKey], directory)
	return p, err
}

// pipelineTarget completes the name of a schema in which the user may make tables, or that the user may make.
func (e *Env) pipelineTarget(ctx context.Context, given ast.ObjectName) (catalog.Name, error) {
	parts, err := e.parts(ctx, given)
	if err != nil {
		return nil, err
	}
	schema, err := e.Schema(ctx, parts)
	if err == nil {
		return schema.Name, e.RequireOn(ctx, schema, access.CreateTable)
	}
	if e.Rights.Admin && len(parts) == 2 && sqlerr.HasClass(err, "CATALOG_NOT_FOUND") {
		return foldName(given, parts), nil // for VALIDATE to report
	}
	if !sqlerr.HasClass(err, "SCHEMA_NOT_FOUND") {
		return nil, err
	}
	name, err := e.SchemaName(ctx, foldName(given, parts))
	if err != nil {
		return nil, err
	}
	return name, e.RequireIn(ctx, name, access.CreateSchema)
}

func (e *Env) runPipeline(s *ast.RunPipeline) (*Command, error) {
	tag := "REFRESH PIPELINE"
	if s.Validate {
		tag = "VALIDATE PIPELINE"
	}
	return local(tag, func(ctx context.Context) error {
		entry, err := e.ownPipeline(ctx, s.Name)
		if err != nil {
			return err
		}
		if !s.Validate {
			return e.refresh(ctx, entry, s.Full, s.Async)
		}
		// Inside BEGIN it checks the definition that is staged, against the tables that are committed.
		if !e.Txn.Explicit() {
			if err := e.Txn.Commit(ctx); err != nil {
				return err
			}
		}
		return e.Pipelines.Validate(ctx, entry, e.request(false))
	})
}

func (e *Env) dropPipeline(s *ast.DropPipeline) (*Command, error) {
	return definition("DROP PIPELINE", func(ctx context.Context) error {
		entry, err := e.ownPipeline(ctx, s.Name)
		if s.IfExists && sqlerr.HasClass(err, noPipeline) {
			return e.skip([]string{s.Name.Name}, "does not exist")
		} else if err != nil {
			return err
		}
		members, err := pipeline.Members(ctx, e.Txn.Names(), entry)
		for i := 0; err == nil && i < len(members); i++ {
			if m := members[i]; s.Cascade {
				err = e.dropMember(ctx, &resolve.Object{Name: m.Name, Entry: m, Location: e.Catalog.Location(m)})
			} else {
				m.Release()
				err = e.Txn.Names().Put(m)
			}
		}
		if err != nil {
			return err
		}
		return e.Txn.Names().Drop(entry, false)
	})
}

func (e *Env) dropMember(ctx context.Context, o *resolve.Object) error {
	if err := e.Require(ctx, o, access.Own); err != nil {
		return err
	}
	return e.dropObject(ctx, o, false)
}

var pipelineFields = slices.Concat(TextFields("name", "target", "state", "last_result"),
	[]types.Field{{Name: "last_update", Type: types.Timestamp}}, TextFields("schedule", "owner", "source", "comment", "id"))

func (e *Env) showPipelines(s *ast.ShowPipelines) (*Command, error) {
	return Listing(pipelineFields, func(ctx context.Context) (rows []Row, err error) {
		entries, err := e.ownPipelines(ctx)
		matches := matcher(s.Pattern)
		for _, entry := range entries {
			if !matches(entry.Name.Last()) {
				continue
			}
			// In this order, IDLE never comes with the outcome of the run before the last.
			running, err := e.Pipelines.Running(ctx, entry.Name)
			if err != nil {
				return nil, err
			}
			outcome, at, err := e.Pipelines.LastUpdate(ctx, entry)
			if err != nil {
				return nil, err
			}
			state, ended := "IDLE", any(at)
			if running {
				state = "RUNNING"
			}
			if outcome == "" {
				ended = nil
			}
			p := entry.Pipeline
			origin := p.Configuration[pipeline.DirectoryKey]
			rows = append(rows, Row{entry.Name.Last(), p.Target.Dotted(), state, nullIfEmpty(outcome), ended, nullIfEmpty(scheduleOf(entry)),
				entry.Owner, nullIfEmpty(cmp.Or(p.Origin, origin)), nullIfEmpty(entry.Comment), entry.ID})
		}
		return rows, err
	}), nil
}

var outlineFields = slices.Concat(TextFields("name", "type", "state", "file"), []types.Field{{Name: "line", Type: types.BigInt}}, TextFields("statement"))

// describePipeline lists the pipeline's statements, and then the tables that have left it.
func (e *Env) describePipeline(s *ast.DescribePipeline) (*Command, error) {
	return Listing(outlineFields, func(ctx context.Context) (rows []Row, err error) {
		entry, err := e.ownPipeline(ctx, s.Name)
		if err == nil {
			err = entry.CheckDefinition()
		}
		if err != nil {
			return nil, err
		}
		members, err := pipeline.Members(ctx, e.Txn.Names(), entry)
		for _, d := range pipeline.Outline(entry.Pipeline) {
			var state any
			if d.Kind != "FLOW" && len(d.Name) > 1 {
				d.Name, state = e.Canonical(ctx, d.Name), "NEW"
				if i := slices.IndexFunc(members, func(m *catalog.Entry) bool { return m.Name.Equal(d.Name) }); i >= 0 {
					state, members = "ACTIVE", slices.Delete(members, i, i+1)
				}
			}
			rows = append(rows, Row{d.Name.Dotted(), d.Kind, state, nullIfEmpty(d.File), int64(d.Line), parser.RedactDefinition(strings.TrimSpace(d.Text))})
		}
		for _, m := range members {
			rows = append(rows, Row{m.Name.Dotted(), pipeline.TypeName(m), "INACTIVE", nil, nil, nil})
		}
		return rows, err
	}), nil
}

// pipelineWithID returns nil if there is none.
func (e *Env) pipelineWithID(ctx context.Context, id string) (*catalog.Entry, error) {
	entries, err := e.Txn.Names().Pipelines(ctx)
	if i := slices.IndexFunc(entries, func(p *catalog.Entry) bool { return strings.EqualFold(p.ID, id) }); i >= 0 {
		return entries[i], nil
	}
	return nil, err
}
