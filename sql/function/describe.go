package function

import (
	"maps"
	"slices"
	"strings"
)

// Info describes a built-in function under one of its names.
type Info struct {
	Name string
	// Names are all that it has, with the main one first.
	Names []string
	// Usage is the argument list, such as "(str, pos[, len])", and Help one sentence.
	Usage, Help string
	Family      string
}

// Describe returns nil unless name, in lower case, is a built-in function.
func Describe(name string) *Info {
	e := registry[name]
	if e == nil {
		return nil
	}
	return &Info{Name: name, Names: strings.Fields(e.names), Usage: e.usage, Help: e.help, Family: e.family}
}

// Names lists the built-in functions and operators in order.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }
