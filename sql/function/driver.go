package function

import (
	"errors"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// The drivers turn a function of single values into a kernel. They deal with NULLs and shapes, and
// only the map drivers, which cannot fail, ever see what lies under a NULL.
//
//	map1, map2           a fixed-width result; the function takes any bit pattern without failing
//	try1, try2, try3     a fixed-width result, an error, or errNull
//	text1, text2, text3  a STRING or BINARY result that is appended to dst, an error, or errNull
//	rowwise, nullAware   any arguments and any result, appended to a builder

// value is the Go type of an argument, which must match its layout. STRING and BINARY are string,
// valid only during the call. Any integer layout may also be taken, and returned, as int64, FLOAT as
// float64, and an integer or a decimal of any width as vector.Int128.
type value interface{ vector.Fixed | string }

// errNull, returned by a function to its driver, makes that row's result NULL.
var errNull = errors.New("the result is NULL")

// validRows returns the rows where no argument is NULL. The bitmap may be an argument's own.
func validRows(c *Context, args []*vector.Vector) vector.Bitmap {
	var valid vector.Bitmap
	for _, arg := range args {
		valid = valid.And(c.Arena, arg.Validity(c.Arena), c.Rows)
	}
	return valid
}

func mapBody[R vector.Fixed](fill func(a *vector.Arena, args []*vector.Vector, out []R)) body {
	run := func(c *Context, result *types.Type, args []*vector.Vector, _ bool) (*vector.Vector, error) {
		out := vector.Alloc[R](c.Arena, c.Rows)
		fill(c.Arena, args, out)
		return wrap(c.Arena, result, out, validRows(c, args)), nil
	}
	return body{run: run, strict: true, total: true}
}

func map1[A value, R vector.Fixed](f func(A) R) body {
	return mapBody(func(a *vector.Arena, args []*vector.Vector, out []R) {
		x := read[A](a, args[0])
		for i := range out {
			out[i] = f(x.at(i))
		}
	})
}

func map2[A, B value, R vector.Fixed](f func(A, B) R) body {
	return mapBody(func(a *vector.Arena, args []*vector.Vector, out []R) {
		x, y := read[A](a, args[0]), read[B](a, args[1])
		for i := range out {
			out[i] = f(x.at(i), y.at(i))
		}
	})
}

// tryBody calls open for each batch, and what that returns for each row without a NULL argument.
func tryBody[R vector.Fixed](open func(a *vector.Arena, args []*vector.Vector) func(row int) (R, error)) body {
	run := func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error) {
		out, valid, f := vector.Alloc[R](c.Arena, c.Rows), validRows(c, args), open(c.Arena, args)
		owned := false
		for i := range out {
			if !valid.Has(i) {
				continue
			}
			var err error
			if out[i], err = f(i); err == nil {
				continue
			}
			if !lenient && !errors.Is(err, errNull) {
				return nil, err
			}
			if !owned {
				valid, owned = valid.Writable(c.Arena, c.Rows), true
			}
			valid.Clear(i)
		}
		return wrap(c.Arena, result, out, valid), nil
	}
	return body{run: run, strict: true}
}

func try1[A value, R vector.Fixed](f func(A) (R, error)) body {
	return tryBody(func(a *vector.Arena, args []*vector.Vector) func(int) (R, error) {
		x := read[A](a, args[0])
		return func(i int) (R, error) { return f(x.at(i)) }
	})
}

func try2[A, B value, R vector.Fixed](f func(A, B) (R, error)) body {
	return tryBody(func(a *vector.Arena, args []*vector.Vector) func(int) (R, error) {
		x, y := read[A](a, args[0]), read[B](a, args[1])
		return func(i int) (R, error) { return f(x.at(i), y.at(i)) }
	})
}

func try3[A, B, C value, R vector.Fixed](f func(A, B, C) (R, error)) body {
	return tryBody(func(a *vector.Arena, args []*vector.Vector) func(int) (R, error) {
		x, y, z := read[A](a, args[0]), read[B](a, args[1]), read[C](a, args[2])
		return func(i int) (R, error) { return f(x.at(i), y.at(i), z.at(i)) }
	})
}

// textBody is tryBody for a result of bytes. The function appends to dst, which holds earlier rows.
func textBody(open func(a *vector.Arena, args []*vector.Vector) func(dst []byte, row int) ([]byte, error)) body {
	// Spare room keeps append, which would move the buffer out of the arena, from having to grow it.
	const spare = 256
	run := func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error) {
		out, valid, f := vector.NewBuilder(c.Arena, result, c.Rows), validRows(c, args), open(c.Arena, args)
		for i := range c.Rows {
			if !valid.Has(i) {
				out.AppendNull()
				continue
			}
			out.Reserve(spare)
			data, err := f(out.Data, i)
			if err != nil {
				if room, ok := err.(needsRoom); ok { //nolint:errorlint // it is never wrapped
					out.Reserve(int(room))
					data, err = f(out.Data, i)
				}
			}
			switch {
			case err == nil:
				out.Data = data
				out.EndRow()
			case lenient || errors.Is(err, errNull):
				out.AppendNull()
			default:
				return nil, err
			}
		}
		return out.Vector(), nil
	}
	return body{run: run, strict: true}
}

func text1[A value](f func(dst []byte, x A) ([]byte, error)) body {
	return textBody(func(a *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
		x := read[A](a, args[0])
		return func(dst []byte, i int) ([]byte, error) { return f(dst, x.at(i)) }
	})
}

func text2[A, B value](f func(dst []byte, x A, y B) ([]byte, error)) body {
	return textBody(func(a *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
		x, y := read[A](a, args[0]), read[B](a, args[1])
		return func(dst []byte, i int) ([]byte, error) { return f(dst, x.at(i), y.at(i)) }
	})
}

func text3[A, B, C value](f func(dst []byte, x A, y B, z C) ([]byte, error)) body {
	return textBody(func(a *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
		x, y, z := read[A](a, args[0]), read[B](a, args[1]), read[C](a, args[2])
		return func(dst []byte, i int) ([]byte, error) { return f(dst, x.at(i), y.at(i), z.at(i)) }
	})
}

// rowFunc appends one row to out, or returns an error before it has begun a struct's fields.
type rowFunc func(c *Context, out *vector.Builder, args []*vector.Vector, row int) error

// rowwise calls f for each row without a NULL argument.
func rowwise(f rowFunc) body { return rowBody(f, true) }

// nullAware calls f for every row.
func nullAware(f rowFunc) body { return rowBody(f, false) }

func rowBody(f rowFunc, strict bool) body {
	run := func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error) {
		out := vector.NewBuilder(c.Arena, result, c.Rows)
		var valid vector.Bitmap
		if strict {
			valid = validRows(c, args)
		}
		for i := range c.Rows {
			if !valid.Has(i) {
				out.AppendNull()
			} else if err := f(c, out, args, i); err != nil {
				if !lenient && !errors.Is(err, errNull) {
					return nil, err
				}
				out.AppendNull()
			}
		}
		return out.Vector(), nil
	}
	return body{run: run, strict: strict}
}

// vectorwise makes a strict body of a function that handles whole vectors, NULLs included.
func vectorwise(f func(c *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error)) body {
	run := func(c *Context, result *types.Type, args []*vector.Vector, _ bool) (*vector.Vector, error) {
		return f(c, result, args)
	}
	return body{run: run, strict: true}
}

// perBatch is rowwise or nullAware for a function that keeps buffers from row to row. open makes it.
func perBatch(driver func(rowFunc) body, open func() rowFunc) body {
	b := driver(nil)
	b.run = func(c *Context, result *types.Type, args []*vector.Vector, lenient bool) (*vector.Vector, error) {
		return driver(open()).run(c, result, args, lenient)
	}
	return b
}

// scratchOf returns the T that a kernel keeps from batch to batch.
func scratchOf[T any](c *Context) *T {
	state, ok := c.State.(*T)
	if !ok {
		state = new(T)
		c.State = state
	}
	return state
}
