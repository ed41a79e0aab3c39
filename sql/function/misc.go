package function

import (
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("misc",
		entry{
			names: "raise_error", usage: "(message)", help: "Fails the statement with a message.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.Null, nullAware(func(_ *Context, _ *vector.Builder, args []*vector.Vector, row int) error {
				return raisedError(AppendText(nil, args[0], row, nil))
			}), types.String),
		},
		entry{
			names: "assert_true", usage: "(condition[, message])", minArgs: 1, maxArgs: 2,
			help:   "Gives NULL if condition is true, and otherwise fails the statement.",
			scalar: signature(types.Null, nullAware(assertTrue), types.Boolean, types.String),
		},
		constantEntry("spark_partition_id", "Gives 0, since a statement's rows are not divided into Spark's partitions.", vector.Of(types.Int, int32(0))),
		entry{
			names: "monotonically_increasing_id", usage: "()", scalar: bindIncreasingID,
			help: "Gives each row a number of its own, from 0, in the order in which rows are computed.",
		},
	)
}

func raisedError(message []byte) error {
	return sqlerr.New("P0001", "USER_RAISED_EXCEPTION", "%s", message)
}

func assertTrue(_ *Context, _ *vector.Builder, args []*vector.Vector, row int) error {
	switch {
	case isTrueAt(args[0], row):
		return errNull
	case len(args) == 2:
		return raisedError(AppendText(nil, args[1], row, nil))
	}
	return raisedError([]byte("The condition given to assert_true is not true."))
}

func bindIncreasingID(*Call) (*Scalar, error) {
	kernel := func(c *Context, _ []*vector.Vector) (*vector.Vector, error) {
		v, out := vector.New[int64](c.Arena, types.BigInt, c.Rows)
		used, _ := c.State.(int64)
		first := int64(c.Partition)<<33 + used
		c.State = used + int64(c.Rows)
		for i := range out {
			out[i] = first + int64(i)
		}
		return v, nil
	}
	return &Scalar{Result: types.BigInt, Kernel: kernel, Total: true, Volatile: true}, nil
}
