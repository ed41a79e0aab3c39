package object

import (
	"context"
	"slices"
)

// ListAhead prepares a walk from some roots in one store. In an object store it lists the directories of each level at the same
// time, and returns a store that answers the walk's listings from those. enter is
// given each listing, and returns the entries that the walk may go into; files among them are passed over.
func ListAhead(ctx context.Context, store Store, roots []string, enter func(dir string, entries []Info) []Info) Store {
	if len(roots) == 0 || !IsURL(roots[0]) {
		return store
	}
	ahead, again := store.(listedAhead)
	if !again {
		ahead = listedAhead{store, map[string]listed{}}
	}
	for level := roots; len(level) > 0; {
		results := make([]*listed, len(level))
		failed := Each(ctx, roots[0], len(level), func(each context.Context, i int) error {
			entries, err := ahead.List(each, level[i], "")
			if err == nil || each.Err() == nil {
				results[i] = &listed{entries, err}
			}
			return err
		})
		var below []string
		for i, result := range results {
			if result == nil {
				continue
			}
			if ahead.dirs[Clean(level[i])] = *result; failed != nil {
				continue // the walk decides what a failure means, and lists the rest itself
			}
			for _, entry := range enter(level[i], slices.Clone(result.entries)) {
				if entry.IsDir {
					below = append(below, level[i]+"/"+entry.Name)
				}
			}
		}
		level = below
	}
	return ahead
}

type listed struct {
	entries []Info
	err     error
}

type listedAhead struct {
	Store
	dirs map[string]listed
}

func (l listedAhead) List(ctx context.Context, dir, from string) ([]Info, error) {
	result, found := l.dirs[Clean(dir)]
	if !found || from != "" {
		return l.Store.List(ctx, dir, from)
	}
	return slices.Clone(result.entries), result.err
}
