package settings

import (
	"strconv"
	"strings"
)

// Detail is a setting with what pg_settings tells about it.
type Detail struct {
	Entry
	// Default is its value in a new server, and Initial the one to which RESET returns.
	Default, Initial string
	Changeable       bool
	// Unit is ms for a length of time, whose values are then plain numbers.
	Unit string
}

// Details is All, in more detail.
func (s *Store) Details() []Detail {
	start := &Store{committed: s.initial, current: s.initial}
	var details []Detail
	for _, e := range s.All() {
		d, _ := find(e.Name) // All has found it
		initial, _ := start.Lookup(e.Name)
		detail := Detail{Entry: e, Default: d.initial, Initial: initial.Value, Changeable: d.parse != nil}
		if strings.HasSuffix(e.Name, "_timeout") {
			detail.Value, detail.Initial, detail.Unit = milliseconds(e.Value), milliseconds(initial.Value), "ms"
		}
		details = append(details, detail)
	}
	return details
}

func milliseconds(value string) string {
	d, _ := parseDuration(value)
	return strconv.FormatInt(d.Milliseconds(), 10)
}
