package function

import (
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// body is a kernel that has yet to learn its result type.
type body struct {
	run           func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error)
	strict, total bool
	lenient       bool
}

// infallible declares that the function returns no error but errNull.
func (b body) infallible() body {
	b.total = true
	return b
}

// nullOnError, if when is true, makes NULL of every error, as try_ functions and non-ANSI mode do.
func (b body) nullOnError(when bool) body {
	b.lenient, b.total = b.lenient || when, b.total || when
	return b
}

// notStrict declares that the result need not be NULL where an argument is.
func (b body) notStrict() body {
	b.strict = false
	return b
}

// unless puts a faster way before b. That may look under NULLs, and returns nil to leave the batch to b.
func (b body) unless(fast func(c *Context, result *types.Type, args []*vector.Vector) *vector.Vector) body {
	slow := b.run
	b.run = func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error) {
		if out := fast(c, result, args); out != nil {
			return out, nil
		}
		return slow(c, result, args, lenient)
	}
	return b
}

// then passes the result of b, which has the type between, to next.
func (b body) then(between *types.Type, next body) body {
	run := func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error) {
		v, err := b.run(c, between, args, lenient || b.lenient)
		if err != nil {
			return nil, err
		}
		return next.run(c, result, []*vector.Vector{v}, lenient || next.lenient)
	}
	return body{run: run, strict: b.strict && next.strict, total: b.total && next.total}
}

// afterFirstArg keeps from b an argument that binding has dealt with.
func afterFirstArg(b body) body {
	run := b.run
	b.run = func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error) {
		return run(c, result, args[1:], lenient)
	}
	return b
}

// onlyFirstArg keeps from b a pattern that a date or timestamp has no need of.
func onlyFirstArg(b body) body {
	run := b.run
	b.run = func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error) {
		return run(c, result, args[:1], lenient)
	}
	return b
}

// scalar binds b without checking any argument.
func (b body) scalar(result *types.Type, params ...*types.Type) *Scalar {
	kernel := func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
		return b.run(c, result, args, b.lenient)
	}
	return &Scalar{Params: params, Result: result, Kernel: kernel, Strict: b.strict, Total: b.total}
}

// passThrough is the body that labels its argument with the result's type, of the same layout.
func passThrough() body {
	return vectorwise(func(_ *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error) {
		return args[0].Retype(result), nil
	}).infallible()
}

// alwaysNull is the body whose every result is NULL.
func alwaysNull() body {
	return vectorwise(func(c *Context, result *types.Type, _ []*vector.Vector) (*vector.Vector, error) {
		return vector.Nulls(result, c.Rows), nil
	}).infallible()
}

// fixedBody gives the one value of v, whatever the arguments are.
func fixedBody(v *vector.Vector) body {
	return body{total: true, run: func(c *Context, _ *types.Type, _ []*vector.Vector, _ bool) (*vector.Vector, error) {
		return v.Repeat(0, c.Rows), nil
	}}
}
