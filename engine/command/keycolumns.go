package command

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// checkNotInKeys refuses to drop a column that a key of this table or another names.
func (e *Env) checkNotInKeys(ctx context.Context, o *resolve.Object, column string) error {
	if o.Entry == nil {
		return nil
	}
	refusal := func(table *catalog.Entry, k catalog.Key) error {
		return sqlerr.New("42K09", "DELTA_CONSTRAINT_"+dependentChange, "Cannot drop the column %s, because the key %s of %s depends on it.",
			types.Quote(column), types.Quote(k.Name), table.Name)
	}
	for _, k := range o.Entry.Keys {
		if containsFold(k.Columns, column) {
			return refusal(o.Entry, k)
		}
	}
	children, err := e.Txn.Names().WithForeignKeys(ctx)
	for _, child := range children {
		for _, k := range child.Keys {
			if k.References.Equal(o.Name) && containsFold(k.ReferencedColumns, column) {
				return refusal(child, k)
			}
		}
	}
	return err
}

// renameInKeys gives a column its new name in the keys of this table and in those that refer to it.
func (e *Env) renameInKeys(ctx context.Context, o *resolve.Object, from, to string) error {
	if o.Entry == nil {
		return nil
	}
	renamed := func(columns []string) []string {
		columns = slices.Clone(columns)
		for i, name := range columns {
			if strings.EqualFold(name, from) {
				columns[i] = to
			}
		}
		return columns
	}
	entry, err := e.reread(ctx, o.Entry)
	if entry == nil {
		return err
	}
	if slices.ContainsFunc(entry.Keys, func(k catalog.Key) bool { return containsFold(k.Columns, from) }) {
		for i, k := range entry.Keys {
			entry.Keys[i].Columns = renamed(k.Columns)
		}
		if err := e.Txn.Names().Put(entry); err != nil {
			return err
		}
	}
	return e.editReferences(ctx, o.Name, func(_ *catalog.Entry, k *catalog.Key) (bool, error) {
		k.ReferencedColumns = renamed(k.ReferencedColumns)
		return true, nil
	})
}
