package function

import (
	"context"
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
	"github.com/deltasql/deltasql/vector"
)

const catalogFamily = "catalog"

func init() {
	oid, class, text := types.OID, types.RegClass, types.String
	register(catalogFamily,
		entry{
			names: "format_type", usage: "(type, typmod)", help: "Spells a type as PostgreSQL does.", minArgs: 2, maxArgs: 2,
			scalar: signature(text, nullAware(formatType), oid, types.Int),
		},
		entry{
			names: "pg_typeof", usage: "(expr)", help: "Gives the type as which clients see expr.", minArgs: 1, maxArgs: 1,
			scalar: func(call *Call) (*Scalar, error) {
				return fixedBody(vector.Of(types.RegType, int64(postgres.OID(call.Args[0].Type)))).scalar(types.RegType, call.Args[0].Type), nil
			},
		},
		entry{
			names: "pg_get_expr", usage: "(expr, table[, pretty])", help: "Gives the text of a default or a constraint.", minArgs: 2, maxArgs: 3,
			scalar: signature(text, passThrough(), text, oid, types.Boolean),
		},
		entry{
			names: "pg_encoding_to_char", usage: "(encoding)", help: "Names an encoding of pg_database.", minArgs: 1, maxArgs: 1,
			scalar: signature(text, text1(func(dst []byte, encoding int64) ([]byte, error) {
				return append(dst, map[int64]string{0: "SQL_ASCII", 6: "UTF8"}[encoding]...), nil
			}), types.Int),
		},
		catalogText("pg_get_userbyid", "(role)", "Names a user or role.", 1, func(_ context.Context, o Objects, args argRow) string {
			if name := o.Role(args.int(0)); name != "" {
				return name
			}
			return fmt.Sprintf("unknown (OID=%d)", args.int(0))
		}, oid),
		catalogText("obj_description shobj_description", "(oid[, catalog_table])", "Gives the comment on a table, view, function, schema or catalog.", 1,
			func(ctx context.Context, o Objects, args argRow) string {
				return o.Comment(ctx, args.text(1), args.int(0), 0)
			}, oid, text),
		catalogText("col_description", "(table, column_number)", "Gives the comment on a column.", 2,
			func(ctx context.Context, o Objects, args argRow) string {
				return o.Comment(ctx, "pg_class", args.int(0), int(args.int(1)))
			}, oid, types.Int),
		definition("pg_get_viewdef", "(view[, pretty])", "Gives a view's query.", ViewDefinition, class, nil),
		definition("pg_get_constraintdef", "(constraint[, pretty])", "Gives a constraint's text.", ConstraintDefinition, oid, types.Boolean),
		catalogText("pg_get_indexdef", "(index[, column_number[, pretty]])", "Gives the text of the index that stands for a key, or one of its columns.", 1,
			func(ctx context.Context, o Objects, args argRow) string {
				return o.Definition(ctx, IndexDefinition, args.int(0), int(args.int(1)))
			}, oid, types.Int, types.Boolean),
		definition("pg_get_functiondef", "(function)", "Gives the statement that makes a function.", FunctionDefinition, oid),
		definition("pg_get_function_result", "(function)", "Gives a function's result type.", FunctionResult, oid),
		definition("pg_get_function_arguments pg_get_function_identity_arguments", "(function)", "Gives a function's parameters.", FunctionArguments, oid),
		visibility("pg_table_is_visible", "table", class),
		visibility("pg_type_is_visible", "type", types.RegType),
		visibility("pg_function_is_visible", "function", types.RegProc),
		catalogEntry("pg_table_size pg_relation_size pg_total_relation_size", "(table[, fork])", "Gives the bytes in a table's current data files.",
			types.BigInt, 1, appendSize, class, text),
		catalogEntry("current_schemas", "(implicit)", "Lists the schemas that are searched, with pg_catalog if implicit is true.", types.Array(text), 1,
			func(_ context.Context, o Objects, out *vector.Builder, args argRow) error {
				for _, name := range o.SearchPath(vector.At[bool](args.cols[0], args.row)) {
					out.Child(0).AppendString(name)
				}
				out.EndRow()
				return nil
			}, types.Boolean),
		catalogEntry("pg_database_size", "(database)", "Gives the bytes in the current catalog's tables, or NULL for another catalog.", types.BigInt, 1,
			func(ctx context.Context, o Objects, out *vector.Builder, args argRow) error {
				size, ok := o.CatalogSize(ctx, args.text(0))
				if !ok {
					return errNull
				}
				out.AppendInt(size)
				return nil
			}, text),
		catalogEntry("pg_my_temp_schema", "()", "Gives the oid of the schema of temporary views, or 0 if there are none.", oid, 0,
			func(_ context.Context, o Objects, out *vector.Builder, _ argRow) error {
				schema, _ := o.Find(types.RegNamespace.Label, "pg_temp")
				out.AppendInt(schema)
				return nil
			}),
	)
	register(postgresFamily, entry{names: "pg_get_keywords", usage: "()", help: "Makes a row of each word that quote_ident puts in quotes.", set: true, scalar: bindKeywords})
	for _, t := range []*types.Type{class, types.RegNamespace, types.RegProc, types.RegProcedure, types.RegRole, types.RegType} {
		register(catalogFamily, catalogEntry("to_"+string(t.Label), "(name)", "Is a cast to "+string(t.Label)+" that gives NULL for an unknown name.", t, 1,
			func(_ context.Context, o Objects, out *vector.Builder, args argRow) error {
				found, err := o.Find(t.Label, args.text(0))
				if err != nil {
					return errNull
				}
				out.AppendInt(found)
				return nil
			}, text))
	}
}

// argRow is one row of a call's arguments. One that was left out is zero.
type argRow struct {
	cols []*vector.Vector
	row  int
}

func (a argRow) int(i int) int64 {
	if i >= len(a.cols) {
		return 0
	}
	return a.cols[i].Int(a.row)
}

func (a argRow) text(i int) string {
	if i >= len(a.cols) {
		return ""
	}
	return strings.Clone(a.cols[i].Str(a.row))
}

// catalogEntry is a function that looks up each row in the catalog. The parameters after required are optional.
func catalogEntry(names, usage, help string, result *types.Type, required int,
	f func(context.Context, Objects, *vector.Builder, argRow) error, params ...*types.Type,
) entry {
	return entry{names: names, usage: usage, help: help, minArgs: required, maxArgs: len(params), scalar: func(call *Call) (*Scalar, error) {
		objects, err := call.Env.Objects()
		if err != nil {
			return nil, err
		}
		return call.bind(result, rowwise(func(c *Context, out *vector.Builder, args []*vector.Vector, row int) error {
			return f(c.Ctx, objects, out, argRow{args, row})
		}), params...)
	}}
}

// catalogText gives NULL where f gives no text.
func catalogText(names, usage, help string, required int, f func(context.Context, Objects, argRow) string, params ...*types.Type) entry {
	return catalogEntry(names, usage, help, types.String, required, func(ctx context.Context, o Objects, out *vector.Builder, args argRow) error {
		text := f(ctx, o, args)
		if text == "" {
			return errNull
		}
		out.AppendString(text)
		return nil
	}, params...)
}

func definition(names, usage, help string, of Definition, params ...*types.Type) entry {
	return catalogText(names, usage, help, 1, func(ctx context.Context, o Objects, args argRow) string {
		return o.Definition(ctx, of, args.int(0), 0)
	}, params...)
}

func visibility(name, what string, t *types.Type) entry {
	return catalogEntry(name, "("+what+")", "Tests whether a "+what+" is found without naming its schema.", types.Boolean, 1,
		func(_ context.Context, o Objects, out *vector.Builder, args argRow) error {
			visible, exists := o.Visible(t.Label, args.int(0))
			if !exists {
				return errNull
			}
			vector.Push(out, visible)
			return nil
		}, types.OID)
}

func appendSize(ctx context.Context, o Objects, out *vector.Builder, args argRow) error {
	size, ok := o.Size(ctx, args.int(0))
	if !ok {
		return errNull
	}
	if fork := args.text(1); fork != "" && fork != "main" {
		size = 0
	}
	out.AppendInt(size)
	return nil
}

func formatType(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
	if args[0].IsNull(row) {
		return errNull
	}
	modifier := int32(-1)
	if !args[1].IsNull(row) {
		modifier = int32(args[1].Int(row))
	}
	out.AppendString(postgres.Format(uint32(args[0].Int(row)), modifier))
	return nil
}

func bindKeywords(*Call) (*Scalar, error) {
	t := types.Array(types.Struct(
		types.Field{Name: "word", Type: types.String}, types.Field{Name: "catcode", Type: types.String}, types.Field{Name: "catdesc", Type: types.String}))
	list := vector.NewBuilder(nil, t, 1)
	for _, word := range quotedKeywords {
		for i, text := range []string{word, "R", "reserved"} {
			list.Child(0).Child(i).AppendString(text)
		}
		list.Child(0).EndRow()
	}
	list.EndRow()
	return fixedBody(list.Vector()).scalar(t), nil
}
