package command

import (
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// body records a view's or function's text with all that its meaning depends on.
func (e *Env) body(text string) *catalog.View {
	return &catalog.View{
		SQL: text, Dialect: e.dialect().String(), Catalog: e.Place.Catalog, SearchPath: e.Place.SearchPath,
		ANSI: new(e.Function.ANSI), TimeZone: e.Zone.String(),
	}
}

// successor returns a new entry, which keeps the identity of existing if that is not nil.
func (e *Env) successor(kind catalog.Kind, name catalog.Name, existing *catalog.Entry) *catalog.Entry {
	entry := e.NewEntry(kind, name)
	if existing != nil {
		entry.ID, entry.OID, entry.Created = existing.ID, existing.OID, existing.Created
		entry.Owner, entry.OwnerID, entry.Grants = existing.Owner, existing.OwnerID, existing.Grants
	}
	return entry
}

// dependsOn reports whether the text that was just planned leads to the view or function that entry replaces.
func (e *Env) dependsOn(entry *catalog.Entry) bool {
	return slices.ContainsFunc(e.Expanded, func(used *resolve.Object) bool { return used.Entry.ID == entry.ID })
}

// temporary wraps the entry of a view or function whose text was just planned.
func (e *Env) temporary(entry *catalog.Entry) *resolve.Temporary {
	t := &resolve.Temporary{Entry: entry}
	for _, used := range e.Expanded {
		if used.Temp != nil && used.IsView() {
			t.Views = append(t.Views, used.Name.Last())
		} else if used.Temp != nil {
			t.Functions = append(t.Functions, used.Name.Last())
		}
	}
	return t
}

// putStored puts in the catalog a view or function whose text was just planned.
func (e *Env) putStored(entry *catalog.Entry) error {
	if kind, name := e.temporaryUsed(); name != "" {
		return sqlerr.New("42K0F", "INVALID_TEMP_OBJ_REFERENCE", "The %s %s cannot use the %s %s, which ends with this connection.", entry.Kind, entry.Name, kind, types.Quote(name))
	}
	return e.Txn.Names().Put(entry)
}

// temporaryUsed names something that the text just planned needs and that ends with the connection, if there is any.
func (e *Env) temporaryUsed() (kind, name string) {
	for _, used := range e.Expanded {
		if used.Temp != nil {
			return "temporary " + string(used.Entry.Kind), used.Name.Last()
		}
	}
	return "variable", e.UsedVariable
}
