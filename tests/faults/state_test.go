package faults

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

// tableProbes show all that a user can see of a table.
var tableProbes = []string{
	"SELECT to_json(struct(*)) FROM %s ORDER BY 1",
	"SHOW CREATE TABLE %s",
	"SELECT version, operation FROM (DESCRIBE HISTORY %s) WHERE operation NOT LIKE 'VACUUM%%' LIMIT 1",
}

// unmarked is the state of an exported directory that has no _SUCCESS.
const unmarked = "the export is not marked as whole\n"

func (s *server) tables() ([]string, error) {
	names, err := s.try("SELECT tableName FROM (SHOW TABLES) WHERE tableName NOT LIKE 'view%' ORDER BY 1")
	return strings.Fields(strings.ReplaceAll(names, ";", "")), err
}

// observe describes all that can be seen. A table that cannot be read or is damaged is an error.
func (m *matrix) observe(s *server) (string, error) {
	tables, err := s.tables()
	if err != nil {
		return "", err
	}
	probes := []string{"SHOW TABLES", "SELECT tableName FROM (SHOW TABLES DROPPED) ORDER BY 1"}
	for _, table := range tables {
		for _, probe := range tableProbes {
			probes = append(probes, fmt.Sprintf(probe, table))
		}
		if faults, err := s.try("VERIFY TABLE " + table); err != nil || faults != "" {
			return "", errors.Join(fmt.Errorf("VERIFY TABLE %s: %s", table, faults), err)
		}
	}
	var state strings.Builder
	for i, probe := range slices.Concat(probes, m.probes) {
		rows, err := s.try(m.expand(probe))
		if i >= len(probes) && strings.HasPrefix(testenv.StateOf(err), "42") {
			rows = "no such table"
		} else if err != nil {
			return "", fmt.Errorf("%s: %w", probe, err)
		}
		fmt.Fprintf(&state, "%s: %s\n", probe, rows)
	}
	files := s.disk.Files()
	if m.exportsDirectory && !hasFile(files, m.expand("$/out/_SUCCESS")) {
		return unmarked, nil
	}
	return state.String() + m.exported(files), m.checkOwners(s, files)
}

func hasFile(files map[string][]byte, name string) bool {
	_, found := files[name]
	return found
}

// exported is the lines of the files that a reader of the directory out would take.
func (m *matrix) exported(files map[string][]byte) string {
	var lines []string
	for name, data := range files {
		if strings.HasPrefix(name, m.expand("$/out/")) && !strings.ContainsAny(path.Base(name)[:1], "._") {
			lines = slices.AppendSeq(lines, strings.Lines(string(data)))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// checkOwners looks for a managed table's directory that the catalog has forgotten, and so will never delete.
func (m *matrix) checkOwners(s *server, files map[string][]byte) error {
	known := strings.Join(slices.Collect(maps.Values(s.names.current())), "")
	for name := range files {
		if inside, managed := strings.CutPrefix(name, m.expand("$/data/tables/")); managed {
			if id, _, _ := strings.Cut(inside, "/"); !strings.Contains(known, id) {
				return fmt.Errorf("the catalog does not know of %s", name)
			}
		}
	}
	return nil
}

// vacuum returns the kinds of the files that the tables keep after VACUUM, other than their logs and notes.
func (m *matrix) vacuum(s *server) (string, error) {
	s.disk.Age(2 * time.Hour)
	tables, err := s.tables()
	var kinds []string
	for _, table := range tables {
		location, err := s.try("VACUUM " + table + " RETAIN 0 HOURS")
		if err != nil {
			return "", err
		}
		for name := range s.disk.Files() {
			if strings.HasPrefix(name, location+"/") && (object.IsTemporary(path.Base(name)) || !strings.Contains(name, "/_delta_log/") && path.Base(name) != "table.json") {
				kinds = append(kinds, path.Ext(name))
			}
		}
	}
	slices.Sort(kinds)
	return strings.Join(kinds, " "), err
}

func dataFiles(disk *faulty.Disk) (count int) {
	for name := range disk.Files() {
		if !strings.Contains(name, "/_delta_log/") && slices.Contains([]string{".parquet", ".bin", ".csv"}, path.Ext(name)) {
			count++
		}
	}
	return count
}

// difference is the lines of a state that another lacks.
func difference(state, other string) string {
	known := slices.Collect(strings.Lines(other))
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(state)), func(line string) bool { return slices.Contains(known, line) }), "")
}
