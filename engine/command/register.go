package command

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
)

// What became of a table.
const (
	statusRegistered = "registered"
	statusUnchanged  = "already registered"
	statusSkipped    = "skipped"
	statusFailed     = "failed"
)

var registerFields = TextFields("name", "location", "status", "reason")

// registration is one run of REGISTER TABLES.
type registration struct {
	*Env
	into catalog.Name
	// named has the names of the schema's tables, by location.
	named map[string]string
	// dirs lists the directories that are searched.
	dirs object.Store
	rows []Row
}

func (e *Env) registerTables(s *ast.RegisterTables) (*Command, error) {
	c := Listing(registerFields, func(ctx context.Context) ([]Row, error) {
		schema, err := e.schema(ctx, &s.Schema)
		if err != nil {
			return nil, err
		}
		root, err := e.existingDirectory(ctx, s.Directory)
		if err != nil {
			return nil, err
		}
		entries, err := e.Txn.Names().List(ctx, schema.Name)
		if err != nil {
			return nil, err
		}
		r := &registration{Env: e, into: schema.Name, named: map[string]string{}}
		for _, entry := range e.Visible(ctx, entries) {
			r.named[entry.Location] = entry.Name.Last()
		}
		r.dirs = object.ListAhead(ctx, e.Files, []string{root}, func(dir string, entries []object.Info) []object.Info {
			if dir == e.Catalog.Warehouse() {
				return nil
			}
			return slices.DeleteFunc(outsideTables(dir, entries), func(entry object.Info) bool { return !mayHoldTables(entry) })
		})
		err = r.search(ctx, root, true)
		return r.rows, err
	})
	c.Writes = true
	return c, nil
}

func (e *Env) existingDirectory(ctx context.Context, given string) (string, error) {
	location, err := resolve.Location(given)
	if err != nil {
		return "", err
	}
	info, err := e.Files.Stat(ctx, location)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir {
		return "", sqlerr.New("42K03", "PATH_NOT_FOUND", "The directory %s does not exist.", location)
	}
	return location, err
}

// search registers the table at a location, or else those below it if it may descend.
func (r *registration) search(ctx context.Context, location string, descend bool) error {
	isTable, err := r.isTable(ctx, location)
	if isTable {
		return r.register(ctx, location)
	}
	if err != nil || !descend || location == r.Catalog.Warehouse() {
		return r.fail(ctx, nil, location, err)
	}
	entries, err := r.dirs.List(ctx, location, "")
	if err != nil {
		return r.fail(ctx, nil, location, err)
	}
	for _, entry := range entries {
		if mayHoldTables(entry) {
			// A link may be a table, but searching below it could go round in circles.
			if err := r.search(ctx, object.Join(location, entry.Name), !entry.IsLink); err != nil {
				return err
			}
		}
	}
	return nil
}

func mayHoldTables(entry object.Info) bool {
	return entry.IsDir && !strings.HasPrefix(entry.Name, "_") && !strings.HasPrefix(entry.Name, ".")
}

// isTable makes no request for a directory of an object store whose listing shows no log.
func (r *registration) isTable(ctx context.Context, location string) (bool, error) {
	if object.IsURL(location) {
		if entries, err := r.dirs.List(ctx, location, ""); err != nil || !object.HasEntry(entries, delta.LogDir) {
			return false, err
		}
	}
	return r.Logs.Exists(ctx, location)
}

func (r *registration) register(ctx context.Context, location string) error {
	if name, ok := r.named[location]; ok {
		r.rows = append(r.rows, Row{name, location, statusUnchanged, nil})
		return nil
	}
	name := r.into.Child(strings.ToLower(path.Base(location)))
	taken, err := r.Txn.Names().Get(ctx, name)
	if taken != nil {
		r.rows = append(r.rows, Row{name.Last(), location, statusSkipped, "Another table or view is named " + name.String() + "."})
		return nil
	}
	if err == nil {
		err = r.checkOutsideWarehouse(location)
	}
	if err == nil {
		_, err = r.Logs.Latest(ctx, location)
	}
	if err == nil {
		entry := r.NewEntry(catalog.KindExternal, name)
		entry.Location = location
		err = r.Txn.Names().Put(entry)
	}
	if err == nil {
		r.rows = append(r.rows, Row{name.Last(), location, statusRegistered, nil})
	}
	return r.fail(ctx, name.Last(), location, err)
}

// fail reports a fault, if there is one, as a row. Only a canceled statement stops the search.
func (r *registration) fail(ctx context.Context, name any, location string, err error) error {
	if err != nil {
		r.rows = append(r.rows, Row{name, location, statusFailed, err.Error()})
	}
	return ctx.Err()
}
