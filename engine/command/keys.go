package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

func checkUnenforced(c *ast.Constraint) error {
	if c.Check == nil && c.Enforced {
		return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_CONSTRAINT_CHARACTERISTIC", "A %s constraint cannot be ENFORCED.", c.Kind).At(c.Position())
	}
	return nil
}

// setKeys gives a new table the keys that it declares. Foreign ones come last, as they may refer to the others.
func (e *Env) setKeys(ctx context.Context, table *catalog.Entry, fields []types.Field, constraints []*ast.Constraint) error {
	for _, foreign := range []bool{false, true} {
		for _, c := range constraints {
			if c.Check != nil || (c.Kind == catalog.ForeignKey) != foreign {
				continue
			}
			if err := e.addKey(ctx, table, fields, c); err != nil {
				return sqlerr.Locate(err, c.Position())
			}
		}
	}
	return nil
}

func (e *Env) addConstraint(ctx context.Context, o *resolve.Object, c *ast.Constraint) error {
	if err := e.CheckNotDataset(ctx, txn.Target{Location: o.Location, Entry: o.Entry}); err != nil {
		return err
	}
	if c.Check != nil {
		return e.addCheck(ctx, o, c)
	}
	if err := checkUnenforced(c); err != nil {
		return err
	}
	snapshot, err := e.Snapshot(ctx, o)
	if err != nil {
		return err
	}
	if checksOf(snapshot.Metadata().Properties)[strings.ToLower(c.Name)] != "" {
		return sqlerr.New(sqlerr.DuplicateObject, "CONSTRAINT_ALREADY_EXISTS", "The table %s already has a constraint %s.", o.Name, types.Quote(c.Name))
	}
	if err := e.addKey(ctx, o.Entry, snapshot.Fields(), c); err != nil {
		return sqlerr.Locate(err, c.Position())
	}
	return e.Txn.Names().Put(o.Entry)
}

func (e *Env) addKey(ctx context.Context, table *catalog.Entry, fields []types.Field, c *ast.Constraint) (err error) {
	if table == nil {
		return sqlerr.Unsupported("A key on a table that has no name").WithHint("Keys are kept in the catalog. Name the table with CREATE TABLE and LOCATION.")
	}
	key := catalog.Key{Kind: c.Kind, Rely: c.Rely}
	if key.Columns, err = keyColumns(fields, c.Columns); err != nil {
		return err
	}
	suffix := "pk"
	if c.Kind != catalog.PrimaryKey {
		suffix = strings.Join(key.Columns, "_") + map[string]string{catalog.ForeignKey: "_fk", catalog.UniqueKey: "_uk"}[c.Kind]
	}
	key.Name = cmp.Or(c.Name, table.Name.Last()+"_"+suffix)
	for _, other := range table.Keys {
		switch {
		case other.Kind == catalog.PrimaryKey && key.Kind == catalog.PrimaryKey:
			return sqlerr.New(sqlerr.InvalidTableDefinition, "MULTIPLE_PRIMARY_KEYS", "The table %s already has the primary key %s.", table.Name, types.Quote(other.Name))
		case strings.EqualFold(other.Name, key.Name):
			return sqlerr.New(sqlerr.DuplicateObject, "CONSTRAINT_ALREADY_EXISTS", "The table %s already has a constraint %s.", table.Name, types.Quote(key.Name))
		}
	}
	if c.References != nil {
		if err := e.resolveReference(ctx, table, fields, c, &key); err != nil {
			return sqlerr.Locate(err, c.References.Position())
		}
	}
	if !c.NotEnforced {
		e.Notice("The " + c.Kind + " constraint " + types.Quote(key.Name) + " is recorded but not enforced.")
	}
	table.Keys = append(table.Keys, key)
	return nil
}

// keyColumns returns the names as the table spells them.
func keyColumns(fields []types.Field, names []string) (columns []string, err error) {
	for _, name := range names {
		i := types.FieldIndex(fields, name)
		if i < 0 {
			return nil, noColumn(name, fields)
		}
		if slices.Contains(columns, fields[i].Name) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The key names the column %s twice.", types.Quote(name))
		}
		columns = append(columns, fields[i].Name)
	}
	return columns, nil
}

// resolveReference fills in what a foreign key refers to, which may be its own, new table.
func (e *Env) resolveReference(ctx context.Context, table *catalog.Entry, fields []types.Field, c *ast.Constraint, key *catalog.Key) error {
	parts, err := e.parts(ctx, *c.References)
	if err != nil {
		return err
	}
	parent := table
	if name, err := e.NewName(ctx, parts); err != nil || !name.Equal(table.Name) {
		o, err := e.deltaTable(ctx, *c.References, "REFERENCES")
		if err != nil {
			return err
		}
		if o.Entry == nil {
			return sqlerr.Unsupported("A foreign key that refers to a path")
		}
		snapshot, err := e.Snapshot(ctx, o)
		if err != nil {
			return err
		}
		parent, fields = o.Entry, snapshot.Fields()
	}
	names := c.ReferencedColumns
	if names == nil {
		i := slices.IndexFunc(parent.Keys, func(k catalog.Key) bool { return k.Kind == catalog.PrimaryKey })
		if i < 0 {
			return sqlerr.New("42830", "FOREIGN_KEY_MISMATCH", "The table %s has no primary key, so the foreign key must name its columns.", parent.Name)
		}
		names = parent.Keys[i].Columns
	}
	if len(names) != len(key.Columns) {
		return sqlerr.New("42830", "FOREIGN_KEY_MISMATCH", "The foreign key has %d columns, and refers to %d.", len(key.Columns), len(names))
	}
	key.References = parent.Name
	key.ReferencedColumns, err = keyColumns(fields, names)
	return err
}

func (e *Env) dropConstraint(ctx context.Context, o *resolve.Object, a *ast.DropConstraint) error {
	if err := e.CheckNotDataset(ctx, txn.Target{Location: o.Location, Entry: o.Entry}); err != nil {
		return err
	}
	snapshot, err := e.Snapshot(ctx, o)
	if err != nil {
		return err
	}
	for name, text := range checksOf(snapshot.Metadata().Properties) {
		if a.Name != "" && strings.EqualFold(name, a.Name) {
			return e.dropCheck(ctx, o, name, text)
		}
	}
	i := -1
	if o.Entry != nil {
		i = slices.IndexFunc(o.Entry.Keys, func(k catalog.Key) bool {
			return strings.EqualFold(k.Name, a.Name) || k.Kind == a.Kind && (a.Columns == nil || slices.EqualFunc(k.Columns, a.Columns, strings.EqualFold))
		})
	}
	switch what := cmp.Or(a.Name, a.Kind); {
	case i < 0 && a.IfExists:
		return e.skip([]string{what}, "does not exist")
	case i < 0:
		return sqlerr.New(sqlerr.UndefinedObject, "DELTA_CONSTRAINT_DOES_NOT_EXIST", "The table %s has no constraint %s.", o.Name, types.Quote(what))
	}
	dropped := o.Entry.Keys[i]
	o.Entry.Keys = slices.Delete(o.Entry.Keys, i, i+1)
	if err := e.Txn.Names().Put(o.Entry); err != nil || dropped.Kind == catalog.ForeignKey {
		return err
	}
	return e.editReferences(ctx, o.Name, func(child *catalog.Entry, k *catalog.Key) (bool, error) {
		depends := slices.Equal(slices.Sorted(slices.Values(k.ReferencedColumns)), slices.Sorted(slices.Values(dropped.Columns)))
		if depends && !a.Cascade {
			return true, sqlerr.New(sqlerr.DependentObjectsExist, "CONSTRAINT_IS_REFERENCED", "The foreign key %s of %s refers to the key %s.",
				types.Quote(k.Name), child.Name, types.Quote(dropped.Name)).WithHint("Add CASCADE to drop it too.")
		}
		return !depends, nil
	})
}

// followRename points the foreign keys that refer to a table at its new name.
func (e *Env) followRename(ctx context.Context, old *catalog.Entry, name catalog.Name) error {
	if !old.IsTable() {
		return nil
	}
	return e.editReferences(ctx, old.Name, func(_ *catalog.Entry, k *catalog.Key) (bool, error) {
		k.References = name
		return true, nil
	})
}

// dropReferences removes the foreign keys that refer to what is being dropped.
func (e *Env) dropReferences(ctx context.Context, dropped catalog.Name) error {
	return e.editReferences(ctx, dropped, func(*catalog.Entry, *catalog.Key) (bool, error) { return false, nil })
}

// editReferences calls edit for each foreign key that refers to the named table, or to one in the
// named schema or catalog. edit may change the key, and says whether to keep it.
func (e *Env) editReferences(ctx context.Context, parent catalog.Name, edit func(*catalog.Entry, *catalog.Key) (keep bool, err error)) error {
	refers := func(k catalog.Key) bool {
		return len(k.References) >= len(parent) && k.References[:len(parent)].Equal(parent)
	}
	tables, err := e.Txn.Names().WithForeignKeys(ctx)
	for _, table := range tables {
		if !slices.ContainsFunc(table.Keys, refers) {
			continue
		}
		var kept []catalog.Key
		for _, k := range table.Keys {
			keep := true
			if refers(k) {
				if keep, err = edit(table, &k); err != nil {
					return err
				}
			}
			if keep {
				kept = append(kept, k)
			}
		}
		table.Keys = kept
		if err := e.Txn.Names().Put(table); err != nil {
			return err
		}
	}
	return err
}

// keyText is a key as CREATE TABLE declares it, without its name.
func keyText(k catalog.Key) string {
	text := k.Kind + " " + nameList(k.Columns)
	if k.References != nil {
		text += " REFERENCES " + k.References.Dotted() + " " + nameList(k.ReferencedColumns)
	}
	if k.Rely {
		text += " RELY"
	}
	return text
}
