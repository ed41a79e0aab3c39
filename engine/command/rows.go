package command

import (
	"context"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Row is a row of a small result, or a struct in one. Its values are those of vector.Builder.AppendValue.
type Row = []any

// Listing returns a command that changes nothing and answers with a few rows.
func Listing(fields []types.Field, list func(context.Context) ([]Row, error)) *Command {
	return &Command{Tag: "SELECT", Counted: true, Fields: fields, Run: func(ctx context.Context) (Output, error) {
		rows, err := list(ctx)
		if err != nil {
			return Output{}, err
		}
		batch := &vector.Batch{Len: len(rows)}
		for i, f := range fields {
			b := vector.NewBuilder(nil, f.Type, len(rows))
			for _, row := range rows {
				b.AppendValue(row[i])
			}
			batch.Cols = append(batch.Cols, b.Vector())
		}
		return Output{Rows: batch, Count: int64(len(rows))}, nil
	}}
}

// TextFields returns STRING columns of those names.
func TextFields(names ...string) []types.Field {
	fields := make([]types.Field, len(names))
	for i, name := range names {
		fields[i] = types.Field{Name: name, Type: types.String}
	}
	return fields
}

func textRows(texts []string) []Row {
	rows := make([]Row, len(texts))
	for i, text := range texts {
		rows[i] = Row{text}
	}
	return rows
}

func nullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func nullIfNil[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func bigintFields(names ...string) []types.Field {
	fields := make([]types.Field, len(names))
	for i, name := range names {
		fields[i] = types.Field{Name: name, Type: types.BigInt}
	}
	return fields
}
