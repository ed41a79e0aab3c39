package function

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("string",
		ofText("initcap", "Puts the first letter after each space in upper case, and the others in lower case.", appendCapitalized),
		ofText("quote", "Puts str in single quotes, with a backslash before each one inside it.", func(dst []byte, s string) ([]byte, error) {
			return append(append(append(dst, '\''), strings.ReplaceAll(s, "'", `\'`)...), '\''), nil
		}),
		entry{
			names: "chr char", usage: "(n)", minArgs: 1, maxArgs: 1,
			help: "Gives the character whose code is n modulo 256, or an empty string if n is negative.",
			scalar: signature(types.String, text1(func(dst []byte, n int64) ([]byte, error) {
				if n < 0 {
					return dst, nil
				}
				return utf8.AppendRune(dst, rune(n&0xff)), nil
			}).infallible(), types.BigInt),
		},
		entry{
			names: "space", usage: "(n)", help: "Gives n spaces.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.String, text1(func(dst []byte, n int32) ([]byte, error) {
				if err := checkRoom(dst, int(n)); err != nil {
					return nil, err
				}
				return appendCycled(dst, " ", max(int(n), 0)), nil
			}), types.Int),
		},
		entry{
			names: "translate", usage: "(str, from, to)", minArgs: 3, maxArgs: 3,
			help:   "Replaces each character that is in from by the one at the same place in to, or removes it if to is shorter.",
			scalar: signature(types.String, rowwise(translateText).infallible(), types.String),
		},
		entry{
			names: "overlay", usage: "(str, replacement, pos[, len])", minArgs: 3, maxArgs: 4, scalar: bindOverlay,
			help: "Replaces len characters from pos on, by default as many as replacement has.",
		},
		entry{
			names: "substring_index", usage: "(str, delimiter, n)", minArgs: 3, maxArgs: 3,
			help: "Gives what precedes the nth delimiter, or if n is negative, what follows that one from the end.",
			scalar: signature(types.String, text3(func(dst []byte, s, delimiter string, n int32) ([]byte, error) {
				return append(dst, upToDelimiter(s, delimiter, int(n))...), nil
			}).infallible(), types.String, types.String, types.Int),
		},
		entry{
			names: "elt", usage: "(n, str...)", help: "Gives the nth of the strings, counting from 1.",
			minArgs: 2, maxArgs: variadic, scalar: bindElt,
		},
		entry{
			names: "mask", usage: "(str[, upperChar[, lowerChar[, digitChar[, otherChar]]]])", minArgs: 1, maxArgs: 5, keywords: true, scalar: bindMask,
			help: "Hides upper-case letters, lower-case letters and digits, by default as X, x and n; NULL leaves a kind as it is.",
		},
	)
}

// ofText is the entry of a function from STRING to STRING.
func ofText(names, help string, f func(dst []byte, s string) ([]byte, error)) entry {
	return entry{names: names, usage: "(str)", help: help, minArgs: 1, maxArgs: 1, scalar: signature(types.String, text1(f), types.String)}
}

var titleCase = newLetterCase('a', cases.Title)

func appendCapitalized(dst []byte, s string) ([]byte, error) {
	for word := range strings.SplitAfterSeq(s, " ") {
		// How a letter is lowered can depend on the one before it, so the whole word is.
		first := word[:charOffset(word, 1)]
		dst = titleCase.append(dst, first)
		start := len(dst)
		dst = lowerCase.append(dst, first)
		size := len(dst) - start
		dst = slices.Delete(lowerCase.append(dst[:start], word), start, start+size)
	}
	return dst, nil
}

// translation is the table for one pair of from and to. It maps a character to be removed to -1.
type translation struct {
	from, to string
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

func (t *translation) prepare(from, to string) {
	if t.others != nil && t.from == from && t.to == to {
		return
	}
	t.from, t.to, t.others = strings.Clone(from), strings.Clone(to), map[rune]rune{}
	for _, r := range from {
		replacement, size := utf8.DecodeRuneInString(to)
		if to = to[size:]; size == 0 {
			replacement = -1
		}
		if _, seen := t.others[r]; !seen {
			t.others[r] = replacement
		}
	}
	for r := range rune(utf8.RuneSelf) {
		t.ascii[r] = t.of(r)
	}
}

func (t *translation) of(r rune) rune {
	if replacement, ok := t.others[r]; ok {
		return replacement
	}
	return r
}

func translateText(c *Context, out *vector.Builder, args []*vector.Vector, row int) error {
	t, s := scratchOf[translation](c), args[0].Str(row)
	t.prepare(args[1].Str(row), args[2].Str(row))
	out.Reserve(len(s))
	for _, r := range s {
		if r < utf8.RuneSelf {
			r = t.ascii[r]
		} else {
			r = t.of(r)
		}
		if r >= 0 {
			out.Data = utf8.AppendRune(out.Data, r)
		}
	}
	out.EndRow()
	return nil
}

func bindOverlay(call *Call) (*Scalar, error) {
	t := call.textOrBinary(0, 1)
	unit := textUnitOf(t)
	return call.bind(t, rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		s, replacement, position := args[0].Str(row), args[1].Str(row), args[2].Int(row)
		length := int64(unit.count(replacement))
		if len(args) == 4 && args[3].Int(row) >= 0 {
			length = args[3].Int(row)
		}
		const longest = 1<<31 - 1
		before, after := unit.head(s, int(position)-1), unit.substring(s, int32(min(position+length, longest)), longest)
		size := len(before) + len(replacement) + len(after)
		if err := checkValueSize(size); err != nil {
			return err
		}
		out.Reserve(size)
		out.Data = append(append(append(out.Data, before...), replacement...), after...)
		out.EndRow()
		return nil
	}), t, t, types.Int)
}

// upToDelimiter counts delimiters that overlap, as Spark does.
func upToDelimiter(s, delimiter string, n int) string {
	if delimiter == "" || n == 0 {
		return ""
	}
	for from := 0; n > 0; n-- {
		at := strings.Index(s[from:], delimiter)
		if at < 0 {
			return s
		}
		if n == 1 {
			return s[:from+at]
		}
		from += at + 1
	}
	for end := len(s); ; n++ {
		at := strings.LastIndex(s[:end], delimiter)
		if at < 0 {
			return s
		}
		if end = at + len(delimiter) - 1; n == -1 {
			return s[end+1:]
		}
	}
}

func bindElt(call *Call) (*Scalar, error) {
	t, ansi := types.Binary, call.Env.ANSI
	if slices.ContainsFunc(call.Args[1:], func(arg Arg) bool { return arg.Type.Kind != types.KindBinary }) {
		t = types.String
	}
	return call.bind(t, nullAware(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		if args[0].IsNull(row) {
			return errNull
		}
		n := int(args[0].Int(row))
		if n < 1 || n >= len(args) {
			return sqlerr.New(sqlerr.ArraySubscriptError, "INVALID_ARRAY_INDEX", "The index %d is out of bounds: elt was given %d strings.", n, len(args)-1)
		}
		out.AppendRow(args[n], row)
		return nil
	}).nullOnError(!ansi), types.Int, t)
}

func bindMask(call *Call) (*Scalar, error) {
	parameters := []string{"str", "upperChar", "lowerChar", "digitChar", "otherChar"}
	places, err := call.argumentsByName(parameters...)
	if err != nil {
		return nil, err
	}
	masks := [...]string{"X", "x", "n", ""}
	for kind, at := range places[1:] {
		if at < 0 {
			continue
		}
		v, err := call.constantText(at, "X")
		if err != nil {
			return nil, err
		}
		if masks[kind] = ""; v.IsNull(0) {
			continue
		}
		if masks[kind] = strings.Clone(v.Str(0)); charCount(masks[kind]) != 1 {
			return nil, call.mismatch("INPUT_SIZE_NOT_ONE", "%s must be one character", parameters[kind+1])
		}
	}
	bound, err := call.bind(types.String, nullAware(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		text := args[places[0]]
		if text.IsNull(row) {
			return errNull
		}
		out.Reserve(len(text.Str(row)))
		for _, r := range text.Str(row) {
			mask := masks[3]
			switch {
			case unicode.IsUpper(r):
				mask = masks[0]
			case unicode.IsLower(r):
				mask = masks[1]
			case unicode.IsDigit(r):
				mask = masks[2]
			}
			if out.Data = append(out.Data, mask...); mask == "" {
				out.Data = utf8.AppendRune(out.Data, r)
			}
		}
		out.EndRow()
		return nil
	}).infallible(), types.String)
	// Calls with the same name and arguments count as one, so the name must tell the keywords apart.
	if err == nil && call.Args[len(call.Args)-1].Keyword != "" {
		bound.Name = "mask"
		for _, arg := range call.Args {
			if arg.Keyword != "" {
				bound.Name += "_" + strings.ToLower(arg.Keyword)
			}
		}
	}
	return bound, err
}
