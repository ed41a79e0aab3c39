// Package system is pg_catalog, information_schema and the catalog system: tables whose rows are made
// when they are scanned, and the answers of the functions that read the same.
//
// relations.txt declares the tables of the first two. To give one rows, write a method of rows and name it in fills.
package system

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/vector"
)

// Row has values by the names of their columns. A value is nil, a bool, int, int64, uint32, float64,
// string, time.Time, []int64 or []string. A column that is left out is NULL, or zero if it is NOT NULL.
type Row map[string]any

// Connection is what the engine knows about the connection that runs a statement.
type Connection struct {
	Scope   *resolve.Scope
	History *history.History
	// Settings is the statement's own copy.
	Settings *settings.Store
	// Configure is told of each change that set_config makes, on any goroutine. A nil value resets.
	Configure func(name string, value *string, local bool)
	// Rows has the rows of further tables by their names, such as pg_stat_activity. Its functions are
	// called while planning, on the connection's goroutine.
	Rows map[string]func() []Row
}

// Statement is the system catalog as one statement sees it. It serves as the statement's
// resolve.System and function.System, and reads nothing until it is asked.
type Statement struct {
	ctx        context.Context
	conn       Connection
	listings   map[string]*listing
	privileges *privileges
	// settingsMu guards conn.Settings, which kernels read and change.
	settingsMu sync.Mutex
}

// New starts a statement.
func New(ctx context.Context, conn Connection) *Statement {
	return &Statement{ctx: ctx, conn: conn}
}

// Relation is part of resolve.System.
func (s *Statement) Relation(parts []string, place resolve.Place) (*planner.Relation, error) {
	rel := findRelation(parts, place.SearchPath)
	switch {
	case rel != nil:
	case processName.Equal(parts):
		return s.processRelation()
	case historyName.Equal(parts):
		return s.historyRelation(), nil
	case operatorsName.Equal(parts):
		return s.operatorsRelation(), nil
	default:
		return s.lineageRelation(parts)
	}
	if len(parts) == 3 {
		place.Catalog = parts[0]
	}
	l, err := s.listing(place.Catalog)
	if err != nil {
		return nil, err
	}
	how := fills[rel.name]
	if supply := s.conn.Rows[rel.name]; supply != nil {
		given := supply()
		how = fill{rows: func(r *rows) { r.addAll(given) }}
	}
	table := exec.LazyTable(rel.schema+"."+rel.name, rel.fields, l.estimate(how), func(ctx context.Context, demand exec.Demand) (*vector.Batch, error) {
		return build(ctx, l, rel, how, demand)
	})
	return &planner.Relation{Name: []string{l.catalog.Name.Last(), rel.schema, rel.name}, Table: table, System: true, OID: rel.oid}, nil
}

// findRelation looks in pg_catalog before any schema of the search path.
func findRelation(parts, searchPath []string) *relation {
	rel := relationsByName()[strings.ToLower(parts[len(parts)-1])]
	switch {
	case rel == nil || len(parts) > 3:
		return nil
	case len(parts) > 1:
		searchPath = parts[len(parts)-2 : len(parts)-1]
	case rel.schema == pgCatalog:
		return rel
	}
	if slices.ContainsFunc(searchPath, func(schema string) bool { return strings.EqualFold(schema, rel.schema) }) {
		return rel
	}
	return nil
}

// Objects is part of function.System.
func (s *Statement) Objects() (function.Objects, error) { return s.listing(s.conn.Scope.Place.Catalog) }

// Setting is part of function.System.
func (s *Statement) Setting(name string) (string, error) {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	entry, err := s.conn.Settings.Lookup(name)
	return entry.Value, err
}

// SetSetting is part of function.System.
func (s *Statement) SetSetting(name string, value *string, local bool) (_ string, err error) {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	if value == nil {
		err = s.conn.Settings.Reset(name, local)
	} else {
		err = s.conn.Settings.Set(name, *value, local)
	}
	if err != nil {
		return "", err
	}
	s.conn.Configure(name, value, local)
	entry, err := s.conn.Settings.Lookup(name)
	return entry.Value, err
}

func (s *Statement) allSettings() []settings.Detail {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	return s.conn.Settings.Details()
}
