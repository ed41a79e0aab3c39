package codec

import (
	"testing"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func TestCopyMarksNumbersThatOptionsMakeAmbiguous(t *testing.T) {
	fields := []types.Field{{Name: "n", Type: types.Int}, {Name: "d", Type: types.Date}}
	batch := &vector.Batch{Len: 1, Cols: []*vector.Vector{vector.Of[int32](types.Int, -1), vector.Of[int32](types.Date, 0)}}
	for want, options := range map[string]ast.CopyOptions{
		"-1\t1970-01-01":    {Delimiter: '\t', Null: `\N`},
		`\-1-1970\-01\-01`:  {Delimiter: '-', Null: `\N`},
		`"-1"-"1970-01-01"`: {Format: ast.CopyCSV, Delimiter: '-', Quote: '"', Escape: '"'},
		`"-1",1970-01-01`:   {Format: ast.CopyCSV, Delimiter: ',', Quote: '"', Escape: '"', Null: "-1"},
		`"-1","1970-01-01"`: {Format: ast.CopyCSV, Delimiter: ',', Quote: '"', Escape: '"', ForceQuote: ast.ColumnChoice{All: true}},
	} {
		encoder, err := NewCopyEncoder(fields, &options, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		if message, err := encoder.Append(nil, batch, 0); err != nil || string(message[5:]) != want+"\n" {
			t.Errorf("got %q, %v; want %q", message, err, want)
		}
	}
}
