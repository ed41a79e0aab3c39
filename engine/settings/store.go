// Package settings holds a connection's settings, PostgreSQL's and Spark's alike. As in PostgreSQL,
// a change is undone with its transaction.
package settings

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types/datetime"
)

// Store belongs to one connection. Its maps are replaced, never changed, so they can be shared.
type Store struct {
	// initial is what RESET returns to.
	initial map[string]string
	// committed is what a rollback returns to.
	committed map[string]string
	// pending is what a commit keeps: current without SET LOCAL.
	pending map[string]string
	current map[string]string

	zoneName string
	zone     *time.Location
}

// Entry is a setting with its value.
type Entry struct{ Name, Value, Help string }

// New returns a store with the server's own values, which are not checked, and then the client's.
func New(catalog string, server, client map[string]string) (*Store, error) {
	values := map[string]string{catalogKey: catalog}
	for _, d := range definitions {
		values[d.name] = d.initial
	}
	maps.Copy(values, server)
	s := &Store{pending: values, current: values}
	// In name order, so that dialect comes before standard_conforming_strings.
	for _, name := range slices.Sorted(maps.Keys(client)) {
		if err := s.Set(name, client[name], false); err != nil {
			return nil, err
		}
	}
	s.Commit()
	s.initial = s.committed
	return s, nil
}

func find(name string) (*definition, error) {
	if target, ok := aliases[strings.ToLower(name)]; ok {
		name = target
	}
	if i := slices.IndexFunc(definitions, func(d definition) bool { return strings.EqualFold(d.name, name) }); i >= 0 {
		return &definitions[i], nil
	}
	if d := sparkDefinition(name); d != nil {
		return d, nil
	}
	known := append(slices.Collect(maps.Keys(fixed)), "spark.sql.session.timeZone")
	for _, d := range definitions {
		known = append(known, d.name)
	}
	if strings.HasPrefix(strings.ToLower(name), "spark.") {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "SQL_CONF_NOT_FOUND",
			"The setting `%s` is not supported, and ignoring it could change a result.%s", name, sqlerr.Suggest(name, known))
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "SQL_CONF_NOT_FOUND", "There is no setting `%s`.%s", name, sqlerr.Suggest(name, known))
}

// Get returns the value of one of the settings that this package names.
func (s *Store) Get(name string) string {
	value := s.current[name]
	switch {
	case name == conformingStrings && s.current[Dialect] == "spark":
		return "off"
	case name == conformingStrings:
		return "on"
	case name == Isolation && value == "":
		return s.committed[DefaultIsolation]
	case name == ReadOnly && value == "":
		return s.committed[DefaultReadOnly]
	}
	return value
}

// Lookup finds a setting by any of its names, in any case.
func (s *Store) Lookup(name string) (Entry, error) {
	d, err := find(name)
	if err != nil {
		return Entry{}, err
	}
	if _, set := s.current[d.name]; !set {
		return Entry{d.name, d.initial, d.help}, nil
	}
	return Entry{d.name, s.Get(d.name), d.help}, nil
}

// All lists the settings that have a value, in name order.
func (s *Store) All() []Entry {
	var entries []Entry
	for name := range s.current {
		if e, err := s.Lookup(name); err == nil {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return entries
}

// Reported calls each for the settings whose changes clients are told of.
func (s *Store) Reported(each func(name, value string)) {
	for _, d := range definitions {
		if d.reported {
			each(d.name, s.Get(d.name))
		}
	}
}

// Set changes a setting, with local only until the transaction ends.
func (s *Store) Set(name, value string, local bool) error {
	d, err := findChangeable(name)
	if err != nil {
		return err
	}
	parsed, err := d.parse(value)
	if err != nil {
		class := "INVALID_CONF_VALUE"
		if d.name == TimeZone {
			class += ".TIME_ZONE"
		}
		return sqlerr.New(sqlerr.InvalidParameterValue, class, "`%s` cannot be '%s': %w.", name, value, err)
	}
	if d.name == conformingStrings && parsed != s.Get(d.name) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_CONF_VALUE", "`%s` follows the dialect.", name).
			WithHint("SET dialect = 'spark' turns it off, and SET dialect = 'default' turns it on.")
	}
	s.put(d.name, parsed, local || d.name == Isolation || d.name == ReadOnly)
	return nil
}

// Reset returns a setting to the value with which the connection began.
func (s *Store) Reset(name string, local bool) error {
	d, err := findChangeable(name)
	if err != nil {
		return err
	}
	value, set := s.initial[d.name]
	if !set {
		value = d.initial
	}
	s.put(d.name, value, local)
	return nil
}

// ResetAll resets every setting but the transaction's modes.
func (s *Store) ResetAll() {
	modes := s.current
	s.pending, s.current = s.initial, s.initial
	s.put(Isolation, modes[Isolation], true)
	s.put(ReadOnly, modes[ReadOnly], true)
}

func findChangeable(name string) (*definition, error) {
	d, err := find(name)
	if err == nil && d.parse == nil {
		return nil, sqlerr.New("55P02", "CANNOT_MODIFY_CONFIG", "The setting `%s` cannot be changed.", d.name)
	}
	return d, err
}

func (s *Store) put(name, value string, local bool) {
	s.current = maps.Clone(s.current)
	s.current[name] = value
	if !local {
		s.pending = maps.Clone(s.pending)
		s.pending[name] = value
	}
}

// Commit keeps the transaction's changes, except the local ones.
func (s *Store) Commit() { s.committed, s.current = s.pending, s.pending }

// Rollback undoes the transaction's changes.
func (s *Store) Rollback() { s.pending, s.current = s.committed, s.committed }

// Savepoint is the settings at one moment of a transaction.
type Savepoint struct{ pending, current map[string]string }

// Savepoint marks the present values.
func (s *Store) Savepoint() Savepoint { return Savepoint{s.pending, s.current} }

// RollbackTo undoes the changes since p.
func (s *Store) RollbackTo(p Savepoint) { s.pending, s.current = p.pending, p.current }

// Clone returns a store whose changes do not touch s.
func (s *Store) Clone() *Store { return new(*s) }

// Zone returns the time zone.
func (s *Store) Zone() *time.Location {
	if name := s.Get(TimeZone); name != s.zoneName {
		s.zone, _ = datetime.LoadZone(name) // Set has checked it
		s.zoneName = name
	}
	return s.zone
}

// Timeout returns statement_timeout, or 0 for none.
func (s *Store) Timeout() time.Duration {
	d, _ := parseDuration(s.Get(statementTimeout))
	return d
}
