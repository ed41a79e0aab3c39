package resolve

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/txn"
)

// rightsWithin returns the rights with which the names in a view's or function's text are used: its owner's.
func (s *Scope) rightsWithin(ctx context.Context, body *planner.View) (*access.Rights, error) {
	o := s.views[body]
	switch {
	case o == nil || o.Temp != nil:
		return s.Rights, nil
	case o.Entry.OwnerID == "":
		return access.Administrator(o.Entry.Owner), nil
	}
	accounts, err := s.Txn.Names().Accounts(ctx)
	if err != nil {
		return nil, err
	}
	return access.Of(accounts, o.Entry.OwnerID), nil
}

// Inside calls use with the scope that a statement has in a view's or function's text, which may be nil.
func (s *Scope) Inside(ctx context.Context, body *planner.View, use func(*Scope) error) (err error) {
	if s.views[body] == nil {
		return use(s)
	}
	inner := *s
	if inner.Rights, err = s.rightsWithin(ctx, body); err != nil {
		return err
	}
	place, temp := s.within(body)
	inner.Place, inner.Temp = place, &temp
	err = use(&inner)
	for _, read := range inner.Reads[len(s.Reads):] {
		read.Indirect = s.views[body].Temp == nil
		s.addRead(read)
	}
	s.Expanded, s.Followed, s.UsedVariable = inner.Expanded, inner.Followed, inner.UsedVariable
	return err
}

// Require fails unless the user holds privileges on o; for none, any will do. It then lets the
// statement at o's files.
func (s *Scope) Require(ctx context.Context, o *Object, needed access.Privilege) error {
	return s.require(ctx, s.Rights, o, needed)
}

func (s *Scope) require(ctx context.Context, r *access.Rights, o *Object, needed access.Privilege) (err error) {
	writes := needed&access.Modify != 0
	switch {
	case o.Temp != nil:
		return nil
	case r.Admin && o.Entry != nil && object.GuardOf(ctx) != nil:
		// An administrator's view may name a table that a user has put in place.
		err = access.RequireRegistrar(ctx, s.Txn.Names(), s.Reserved, o.Entry, writes)
	case o.Entry == nil && o.Files != nil && needed&^access.Select == 0:
		return s.requireFiles(ctx, r, o.Location)
	case r.Admin:
	case o.Entry == nil:
		err = r.RequireAt(o.Location, s.Reserved, access.ReadFiles)
		if err == nil && needed&^access.Select != 0 {
			err = r.RequireAt(o.Location, s.Reserved, access.WriteFiles)
		}
	default:
		err = r.Require(ctx, s.Txn.Names(), o.Entry, needed)
		if err == nil && needed == access.Own {
			return nil // the name is the owner's, whatever has become of the location
		}
		if err == nil {
			err = access.RequireRegistrar(ctx, s.Txn.Names(), s.Reserved, o.Entry, writes)
		}
		if access.Denial(err) != nil && needed == 0 && s.Sees(ctx, o.Entry) {
			return nil // its files stay closed
		}
	}
	if err == nil && o.Location != "" {
		access.Admit(ctx, o.Location, o.Entry != nil && o.Entry.Kind == catalog.KindManaged, writes)
	}
	return err
}

// RequireOn is Require for a catalog or a schema.
func (s *Scope) RequireOn(ctx context.Context, e *catalog.Entry, needed access.Privilege) error {
	return s.Rights.Require(ctx, s.Txn.Names(), e, needed)
}

// RequireIn fails unless the user holds a privilege on the catalog or schema that holds a name.
func (s *Scope) RequireIn(ctx context.Context, name catalog.Name, needed access.Privilege) error {
	if s.Rights.Admin {
		return nil
	}
	parent, err := s.Txn.Names().Get(ctx, name.Parent())
	if err != nil {
		return err
	}
	if parent == nil {
		return access.Denied("%s has just been dropped.", name.Parent())
	}
	return s.RequireOn(ctx, parent, needed)
}

// RequireAt fails unless the user holds one of the privileges on a location.
func (s *Scope) RequireAt(location string, oneOf access.Privilege) error {
	return s.Rights.RequireAt(location, s.Reserved, oneOf)
}

// AuthorizeWrite is the transaction's check before any write begins.
func (s *Scope) AuthorizeWrite(ctx context.Context, target txn.Target) (err error) {
	if err := s.CheckNotDataset(ctx, target); err != nil {
		return err
	}
	switch {
	case s.Rights.Admin:
		return nil
	case !target.New:
		o := &Object{Entry: target.Entry, Location: target.Location}
		if s.WriteNeeds == 0 {
			return access.Denied("only an administrator may write a table with this statement.")
		}
		return s.Require(ctx, o, s.WriteNeeds)
	}
	managed := target.Entry.Kind == catalog.KindManaged
	if err = s.RequireIn(ctx, target.Entry.Name, access.CreateTable); err == nil && !managed {
		err = s.RequireAt(target.Location, access.WriteFiles|access.CreateExternalTable)
	}
	if err == nil {
		access.Admit(ctx, target.Location, managed, true)
	}
	return err
}

// Sees reports whether listings may show an entry to the user. A fault hides it.
func (s *Scope) Sees(ctx context.Context, e *catalog.Entry) bool {
	if e.Dataset != nil && e.Dataset.Private {
		return false
	}
	held, _ := s.Rights.On(ctx, s.Txn.Names(), e)
	return held != 0
}

// Visible removes from entries those that the user may not see.
func (s *Scope) Visible(ctx context.Context, entries []*catalog.Entry) []*catalog.Entry {
	return slices.DeleteFunc(entries, func(e *catalog.Entry) bool { return !s.Sees(ctx, e) })
}

// NewEntry returns an entry that the user owns, to be filled in and put in the catalog.
func (s *Scope) NewEntry(kind catalog.Kind, name catalog.Name) *catalog.Entry {
	e := s.Txn.Names().New(kind, name, s.User)
	if e.OwnerID = s.Rights.ID; kind == catalog.KindExternal && !s.Rights.Admin {
		e.Registrar = s.Rights.ID
	}
	return e
}
