package function

import (
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register(catalogFamily,
		entry{
			names: "current_setting", usage: "(name[, missing_ok])", minArgs: 1, maxArgs: 2, scalar: bindCurrentSetting,
			help: "Gives a setting as SHOW does, or with missing_ok NULL for an unknown one.",
		},
		entry{
			names: "set_config", usage: "(name, value, is_local)", minArgs: 3, maxArgs: 3, scalar: bindSetConfig,
			help: "Changes a setting as SET or SET LOCAL does, and gives its new value.",
		},
	)
}

func bindCurrentSetting(call *Call) (*Scalar, error) {
	system := call.Env.System
	if system == nil {
		return nil, errNoSystem()
	}
	return call.bind(types.String, rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		value, err := system.Setting(args[0].Str(row))
		switch {
		case err == nil:
			out.AppendString(value)
		case len(args) > 1 && isTrueAt(args[1], row):
			return errNull
		}
		return err
	}), types.String, types.Boolean)
}

func bindSetConfig(call *Call) (*Scalar, error) {
	system := call.Env.System
	if system == nil {
		return nil, errNoSystem()
	}
	s, err := call.bind(types.String, nullAware(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		if args[0].IsNull(row) {
			return errNull
		}
		var value *string
		if !args[1].IsNull(row) {
			value = new(argRow{args, row}.text(1))
		}
		result, err := system.SetSetting(argRow{args, row}.text(0), value, isTrueAt(args[2], row))
		if err == nil {
			out.AppendString(result)
		}
		return err
	}), types.String, types.String, types.Boolean)
	if err == nil {
		s.Volatile = true
	}
	return s, err
}
