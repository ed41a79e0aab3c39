package function

import (
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	affix := func(name, help string, test func(s, part string) bool, segments func(part likeSegment) []likeSegment) entry {
		return entry{
			names: name, usage: "(str, part)", help: help, minArgs: 2, maxArgs: 2,
			scalar: func(call *Call) (*Scalar, error) {
				t := call.textOrBinary(0, 1)
				bound, err := call.bind(types.Boolean, map2(test), t)
				if part, ok := call.literalText(1); ok && err == nil {
					useFinder(bound, (&likePattern{segments: segments(likeSegment{{text: part}})}).find)
				}
				return bound, err
			},
		}
	}
	open := likeSegment{{}}
	register("string",
		entry{
			names: "like", usage: "(str, pattern[, escape])", minArgs: 2, maxArgs: 3, scalar: bindLike,
			help: "Tells whether str fits a pattern in which % is any text and _ any one character.",
		},
		entry{
			names: "ilike", usage: "(str, pattern[, escape])", minArgs: 2, maxArgs: 3, scalar: bindLike,
			help: "Is like, ignoring case.",
		},
		affix("startswith", "Tells whether str begins with part.", strings.HasPrefix,
			func(part likeSegment) []likeSegment { return []likeSegment{part, open} }),
		affix("endswith", "Tells whether str ends with part.", strings.HasSuffix,
			func(part likeSegment) []likeSegment { return []likeSegment{open, part} }),
		affix("contains", "Tells whether part occurs in str.", strings.Contains,
			func(part likeSegment) []likeSegment { return []likeSegment{open, part, open} }),
	)
}

func bindLike(call *Call) (*Scalar, error) {
	syntax, fold := likeSyntax{escape: `\`, escapesAnything: !call.Env.Spark}, call.Name == "ilike"
	if len(call.Args) == 3 {
		var ok bool
		syntax.escape, ok = call.literalText(2)
		if n := utf8.RuneCountInString(syntax.escape); !ok || n > 1 || n == 0 && call.Env.Spark {
			return nil, sqlerr.New(sqlerr.InvalidEscapeSequence, "INVALID_ESCAPE_CHAR", "The escape of LIKE must be a constant of one character.")
		}
	}
	bound, err := call.bind(types.Boolean, likeEachRow(syntax, fold), types.String)
	text, constant := call.literalText(1)
	if err != nil || !constant {
		return bound, err
	}
	if fold {
		text = string(lowerCase.append(nil, text))
	}
	pattern := &likePattern{}
	if err := pattern.compile(text, syntax); err != nil {
		return nil, err
	}
	useFinder(bound, func(c *Context, v *vector.Vector, out []int32) []int32 {
		if fold {
			v = lowerCase.convert(c.Arena, v)
		}
		return pattern.find(c, v, out)
	})
	return bound, nil
}

// likeEachRow is LIKE with a pattern that can change from row to row.
func likeEachRow(syntax likeSyntax, fold bool) body {
	return vectorwise(func(c *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error) {
		values, patterns := args[0], args[1]
		if fold {
			values, patterns = lowerCase.convert(c.Arena, values), lowerCase.convert(c.Arena, patterns)
		}
		var pattern likePattern
		out, valid, compiled := vector.Zeroed[bool](c.Arena, c.Rows), validRows(c, args), -1
		for i := range out {
			if !valid.Has(i) {
				continue
			}
			if compiled < 0 || patterns.Str(i) != patterns.Str(compiled) {
				if err := pattern.compile(patterns.Str(i), syntax); err != nil {
					return nil, err
				}
				compiled = i
			}
			out[i] = pattern.matches(c.Ctx, values.Str(i))
		}
		return vector.Wrap(result, out, valid), c.Ctx.Err()
	})
}

// useFinder makes a predicate on one string of a function that appends the matching rows to out.
func useFinder(bound *Scalar, find func(c *Context, v *vector.Vector, out []int32) []int32) {
	flags := func(c *Context, v *vector.Vector) []bool {
		matched := vector.Zeroed[bool](c.Arena, v.Len)
		for _, row := range find(c, v, vector.Alloc[int32](c.Arena, v.Len)[:0]) {
			matched[row] = true
		}
		return matched
	}
	// Testing a whole dictionary is cheaper than testing its rows, unless few of them are in use.
	worthDict := func(v *vector.Vector) bool { return v.Codes != nil && v.Dict.Len <= v.Len+v.Len/2 }
	bound.Total = true
	bound.Kernel = func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
		v := args[0]
		if worthDict(v) {
			return vector.Wrap(types.Boolean, vector.Gather(c.Arena, flags(c, v.Dict), v.Codes), v.Validity(c.Arena)), c.Ctx.Err()
		}
		return vector.Wrap(types.Boolean, flags(c, v), v.Validity(c.Arena)), c.Ctx.Err()
	}
	bound.Filter = func(c *Context, args []*vector.Vector, out []int32) ([]int32, error) {
		v := args[0]
		if !worthDict(v) {
			return find(c, v, out), c.Ctx.Err()
		}
		matched, n := flags(c, v.Dict), 0
		out = out[:v.Len]
		for i, code := range v.Codes {
			out[n] = int32(i)
			n += vector.Bit(matched[code])
		}
		return out[:n], c.Ctx.Err()
	}
}

// find appends the rows of v that match.
func (p *likePattern) find(c *Context, v *vector.Vector, out []int32) []int32 {
	needle := p.needle()
	if needle == "" || v.Dict != nil {
		for i := range v.Len {
			if flat, row := v.Resolve(i); flat.Valid.Has(row) && p.matches(c.Ctx, flat.Str(row)) {
				out = append(out, int32(i))
			}
		}
		return out
	}
	// The rows lie end to end, so one search passes over all those that lack the needle.
	offsets := v.Offsets[:v.Len+1]
	all := vector.AsString(v.Data[:offsets[v.Len]])
	for row := 0; row < v.Len; row++ {
		at := searchText(all[offsets[row]:], needle)
		if at < 0 {
			break
		}
		at += offsets[row]
		for offsets[row+1] <= at {
			row++
		}
		if v.Valid.Has(row) && p.matches(c.Ctx, all[offsets[row]:offsets[row+1]]) {
			out = append(out, int32(row))
		}
	}
	return out
}
