package function

import "github.com/deltasql/deltasql/vector"

// textLookup finds what an argument's text stands for, such as a compiled pattern or a zone.
type textLookup[T any] struct {
	find func(string) (T, error)
	// fixed says that value serves every row.
	fixed bool
	value T
	seen  map[string]T
}

// lookupArg resolves argument i at once if it is constant, or the text absent if there is no such
// argument. Each batch must work on its own copy of the result.
func lookupArg[T any](call *Call, i int, absent string, find func(string) (T, error)) textLookup[T] {
	l := textLookup[T]{find: find}
	text, known := absent, i >= len(call.Args)
	if !known {
		text, known = call.literalText(i)
	}
	if known {
		var err error
		l.value, err = find(text)
		l.fixed = err == nil
	}
	return l
}

func (l *textLookup[T]) at(args []*vector.Vector, i, row int) (T, error) {
	if l.fixed {
		return l.value, nil
	}
	text := args[i].Str(row)
	found, ok := l.seen[text]
	if ok {
		return found, nil
	}
	found, err := l.find(text)
	if err == nil {
		if l.seen == nil {
			l.seen = map[string]T{}
		}
		l.seen[text] = found
	}
	return found, err
}
