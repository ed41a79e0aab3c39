package access

import (
	"context"
	"path"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/storage/object"
)

// Guard is the object.Guard of one statement by a user who is no administrator. A file may be used if
// it lies in a directory that the statement was admitted to and no link leads out of there, or else
// if the user has a grant on the place where it really is.
type Guard struct {
	rights   *Rights
	reserved Reserved
	written  *Admissions
	read     Admissions
	// selectable returns the directories of the tables that the user may read.
	selectable func() ([]root, error)
}

// Admissions are directories, by their paths as written. The zero value has none.
type Admissions struct{ roots sync.Map }

type root struct {
	resolved string
	// managed lifts the ban on the data directory.
	managed bool
}

// NewGuard returns a guard. written lasts as long as the transaction, whose commit writes those tables.
func NewGuard(ctx context.Context, rights *Rights, c *catalog.Catalog, reserved Reserved, written *Admissions) *Guard {
	g := &Guard{rights: rights, reserved: reserved, written: written}
	g.selectable = sync.OnceValues(func() (roots []root, err error) {
		names := c.Begin()
		entries, err := names.Contents(ctx, nil)
		for _, e := range entries {
			if e.IsTable() && e.Files == nil && rights.Require(ctx, names, e, Select) == nil && RequireRegistrar(ctx, names, reserved, e, false) == nil {
				roots = append(roots, root{RealPath(c.Location(e)), e.Kind == catalog.KindManaged})
			}
		}
		return roots, err
	})
	return g
}

// Admit opens a table's directory to the statement, once its privileges have been checked.
func Admit(ctx context.Context, location string, managed, write bool) {
	if g, ok := object.GuardOf(ctx).(*Guard); ok {
		admissions := &g.read
		if write {
			admissions = g.written
		}
		admissions.roots.Store(object.Clean(location), root{RealPath(location), managed})
	}
}

// Check is part of object.Guard.
func (g *Guard) Check(file string, access object.Access) error {
	resolved := RealPath(file)
	if access == object.Write {
		// A write replaces or removes a link, and never follows it.
		dir, name := path.Split(file)
		if resolved = RealPath(dir); resolved == "" || name == ".." {
			return g.refuse(file, WriteFiles)
		}
		resolved = object.Join(resolved, name)
	}
	switch granted := g.rights.at(resolved, g.reserved); {
	case access == object.Write && !granted.Has(WriteFiles) && !g.admitted(g.written, file, resolved):
		return g.refuse(file, WriteFiles)
	case access == object.Write, granted.Has(ReadFiles):
		return nil
	case access == object.Borrow:
		return g.borrow(file, resolved)
	case g.admitted(&g.read, file, resolved), g.admitted(g.written, file, resolved):
		return nil
	}
	return g.refuse(file, ReadFiles)
}

// borrow serves shallow clones. What a view has admitted does not count, or a log could name its files.
func (g *Guard) borrow(file, resolved string) error {
	// A dataset's note holds its statements, with any login for its source, and DEEP CLONE would copy it.
	if strings.Contains(loosely(resolved), "/"+catalog.OwnDirectory+"/") {
		return g.refuse(file, ReadFiles)
	}
	tables, err := g.selectable()
	if err != nil {
		return err
	}
	for _, table := range tables {
		if g.inside(table, resolved) {
			g.read.roots.Store(object.Clean(file), table)
			return nil
		}
	}
	return g.refuse(file, ReadFiles)
}

func (g *Guard) admitted(a *Admissions, file, resolved string) bool {
	for dir, last := object.Clean(file), ""; dir != last; dir, last = object.Dir(dir), dir {
		if found, ok := a.roots.Load(dir); ok && g.inside(found.(root), resolved) {
			return true
		}
	}
	return false
}

func (g *Guard) inside(r root, resolved string) bool {
	return Within(resolved, r.resolved) && (r.managed || !g.reserved.Holds(resolved))
}

// refuse does not say where a link leads.
func (g *Guard) refuse(file string, missing Privilege) error {
	return g.rights.lacks(missing, "location of", file)
}
