package settings

import (
	"strings"

	"github.com/deltasql/deltasql/types"
)

// Schemas returns the names in search_path.
func (s *Store) Schemas() []string { return splitPath(s.Get(searchPath)) }

// Catalog returns the current catalog.
func (s *Store) Catalog() string { return s.current[catalogKey] }

// Use makes a schema the current one.
func (s *Store) Use(catalog, schema string) {
	s.put(catalogKey, catalog, false)
	s.put(searchPath, quoteSchema(schema), false)
}

// catalogKey is no setting's name, so only Use changes it.
const catalogKey = " catalog"

func schemaList(value string) (string, error) {
	names := splitPath(value)
	for i, name := range names {
		names[i] = quoteSchema(name)
	}
	return strings.Join(names, ", "), nil
}

func quoteSchema(name string) string {
	if name != "default" && name == strings.ToLower(name) && types.QuoteIfNeeded(name) == name {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func splitPath(value string) []string {
	var names []string
	quoted, start := false, 0
	for i := 0; i <= len(value); i++ {
		if i < len(value) && value[i] == '"' {
			quoted = !quoted
		}
		if i < len(value) && (quoted || value[i] != ',') {
			continue
		}
		name := strings.TrimSpace(value[start:i])
		if len(name) >= 2 && name[0] == '"' && name[len(name)-1] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		if name != "" {
			names = append(names, name)
		}
		start = i + 1
	}
	return names
}
