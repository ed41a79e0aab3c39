package pipeline

import (
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/option"
)

// The switches that keep rows: a property of a table, and a setting of a pipeline.
const (
	resetAllowed = "pipelines.reset.allowed"
	dropInactive = "pipelines.dropInactiveTables"
)

// allowsReset reports whether a table may be emptied, or dropped when it leaves its pipeline.
func allowsReset(table *delta.Snapshot) bool {
	if table.Metadata() == nil {
		return true
	}
	value, given := lookup(table.Metadata().Properties, resetAllowed)
	allowed, _ := parseSwitch(resetAllowed, value) // a declaration has no other value
	return !given || allowed
}

// parseSwitch refuses all but true and false, since a mistyped one could cost a table its rows.
func parseSwitch(key, value string) (bool, error) {
	if word := strings.ToLower(strings.TrimSpace(value)); word == "true" || word == "false" {
		return word == "true", nil
	}
	return false, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_CONF_VALUE", "%s must be true or false, not '%s'.", key, value)
}

// lookup finds a key in any case.
func lookup(values map[string]string, key string) (string, bool) {
	return option.NewSet(values).Lookup(key)
}
