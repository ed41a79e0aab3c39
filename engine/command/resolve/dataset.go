package resolve

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// meet takes the prefix LIVE from a name in a dataset's or a view's text, unless a schema is called so, and tells
// the pipeline of the name.
func (s *Scope) meet(ctx context.Context, ref *planner.Ref, place Place) error {
	if (s.Refreshes || ref.Within != nil) && len(ref.Name) == 2 && strings.EqualFold(ref.Name[0], "live") {
		schema, err := s.findSchema(ctx, place.Catalog, ref.Name[0])
		if err != nil {
			return err
		}
		if schema == nil {
			ref.Name = ref.Name[1:]
		}
	}
	if s.Meet == nil || len(ref.Name) > 3 || len(place.SearchPath) == 0 {
		return nil
	}
	if len(ref.Name) == 1 && ref.Within == nil {
		if err := s.Meet(ref.Name); err != nil {
			return err
		}
	}
	if _, temp := s.within(ref.Within); temp.Views.Get(ref.Name) != nil {
		return nil
	}
	full := append(catalog.Name{place.Catalog, place.SearchPath[0]}[:3-len(ref.Name)], ref.Name...)
	return s.Meet(s.Canonical(ctx, full))
}

// NoteInput tells a pipeline's validation of a path or a topic. What views read is theirs to tell, or their owners' secret.
func (s *Scope) NoteInput(name string, within *planner.View) {
	if s.OnInput != nil && within == nil {
		s.OnInput(name)
	}
}

// noteInputObject also tells of the pipeline's own datasets behind a view or a function from outside it.
func (s *Scope) noteInputObject(o *Object, within *planner.View) {
	inPipeline := func(o *Object) bool {
		return o != nil && o.Entry != nil && (o.Temp != nil || o.Entry.PipelineID == s.PipelineID)
	}
	switch {
	case s.OnInput == nil:
	case o.Entry == nil:
		s.NoteInput(o.Location, within)
	case within == nil, inPipeline(o) && !inPipeline(s.views[within]):
		s.OnInput(o.Name.Dotted())
	}
}

// Canonical spells a table's full name without the other names that its catalog and schema go by.
func (s *Scope) Canonical(ctx context.Context, full catalog.Name) catalog.Name {
	if e, _ := s.findCatalog(ctx, full[0]); e != nil {
		full = e.Name.Child(full[1]).Child(full[2])
	}
	if e, _ := s.findSchema(ctx, full[0], full[1]); e != nil {
		return e.Name.Child(full[2])
	}
	return full
}

// checkPrivate keeps a private dataset to its pipeline or, if it has none, to its owner.
func (s *Scope) checkPrivate(rights *access.Rights, e *catalog.Entry) error {
	switch {
	case e.Dataset == nil || !e.Dataset.Private, e.PipelineID != "" && e.PipelineID == s.PipelineID:
		return nil
	case e.PipelineID != "":
		return sqlerr.New(sqlerr.UndefinedTable, NotFound, "The table %s is private, and cannot be found outside its pipeline.", e.Name)
	case !rights.Admin && !rights.Is(e.OwnerID):
		return access.Denied("the table %s is private to its owner.", e.Name)
	}
	return nil
}

// checkPrivateNamed lets no grant open a private dataset to a statement that names it. Owners keep it up.
func (s *Scope) checkPrivateNamed(ctx context.Context, e *catalog.Entry) error {
	if e == nil || s.Rights.Admin || s.checkPrivate(s.Rights, e) == nil {
		return nil
	}
	held, err := s.Rights.On(ctx, s.Txn.Names(), e)
	if err != nil || held.Has(access.Own) {
		return err
	}
	return access.Denied("the table %s is private.", e.Name)
}

// CheckNotDataset leaves the writing of a dataset, by its name or by its path, to its refresh.
func (s *Scope) CheckNotDataset(ctx context.Context, target txn.Target) error {
	if s.Refreshes || s.Maintains || target.New {
		return nil
	}
	entry := target.Entry
	if id := s.Catalog.ManagedID(target.Location); entry == nil && id != "" {
		entries, err := s.Txn.Names().Mentioning(ctx, id)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.ID == id {
				entry = e
			}
		}
	}
	if entry == nil || entry.Dataset == nil {
		return nil
	}
	class, noun, writer := "MATERIALIZED_VIEW", "materialized view", "its refresh"
	if entry.Dataset.Streaming {
		class, noun = "STREAMING_TABLE", "streaming table"
	}
	if entry.PipelineID != "" {
		writer = "its pipeline"
	}
	return sqlerr.New(sqlerr.WrongObjectType, class+"_OPERATION_NOT_ALLOWED", "%s is a %s, and only %s may write to it.", entry.Name, noun, writer).
		WithHint("Change its sources, or declare it again with CREATE OR REFRESH.")
}
