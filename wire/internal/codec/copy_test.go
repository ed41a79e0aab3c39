package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/types"
)

func TestCopyAllocatesNothingForEachRowOfScalars(t *testing.T) {
	var fields []types.Field
	for _, column := range []*types.Type{types.BigInt, types.Boolean, types.Double, types.Decimal(20, 2), types.String, types.Binary, types.Date, types.Timestamp} {
		fields = append(fields, types.Field{Name: column.SQL(), Type: column})
	}
	text := &ast.CopyOptions{Delimiter: '\t', Null: `\N`}
	input := strings.Repeat("1\tt\t0.5\t12.34\ta,\\tb\t\\\\x00ff\t2024-01-02\t2024-01-02 03:04:05+02\n", copyBatchRows)
	source, _ := NewCopyDecoder(strings.NewReader(input), fields, text, time.UTC, 1000)
	rows, err := source.Next()
	if err != nil {
		t.Fatal(err)
	}
	for _, options := range []*ast.CopyOptions{text, {Format: ast.CopyCSV, Delimiter: ',', Quote: '"', Escape: '"'}, {Format: ast.CopyBinary}} {
		allocations := testing.AllocsPerRun(1, func() {
			var data, message []byte
			encoder, _ := NewCopyEncoder(fields, options, time.UTC)
			for row := range rows.Len {
				message, _ = encoder.Append(message[:0], rows, row)
				data = append(data, message[5:]...)
			}
			decoder, _ := NewCopyDecoder(bytes.NewReader(data), fields, options, time.UTC, 1000)
			if back, err := decoder.Next(); err != nil || back.Len != rows.Len {
				t.Fatal(err)
			}
		})
		if allocations > copyBatchRows/4 {
			t.Errorf("format %d: %v allocations for %d rows", options.Format, allocations, rows.Len)
		}
	}
}

func TestAFailedReadIsNotTheEndOfCopyData(t *testing.T) {
	dropped := fmt.Errorf("GET: %w", io.EOF)
	text := &ast.CopyOptions{Delimiter: '\t', Null: `\N`}
	for data, options := range map[string]*ast.CopyOptions{"1\n2": text, "1\n\\.\n": text, binarySignature + strings.Repeat("\x00", 8): {Format: ast.CopyBinary}} {
		input := io.MultiReader(strings.NewReader(data), iotest.ErrReader(dropped))
		decoder, err := NewCopyDecoder(input, []types.Field{{Name: "id", Type: types.BigInt}}, options, time.UTC, 1000)
		for err == nil {
			_, err = decoder.Next()
		}
		if !errors.Is(err, dropped) {
			t.Errorf("%q ends with %v", data, err)
		}
	}
}
