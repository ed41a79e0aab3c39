package codec

import (
	"context"
	"io"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Files lends the engine COPY's formats, so that a file on the server has the bytes that a client would see.
type Files struct {
	// Zone returns the connection's time zone.
	Zone       func() *time.Location
	MaxRowSize int
}

// Decoder reads the rows of a file.
func (f Files) Decoder(in io.Reader) engine.CopySource {
	return func(fields []types.Field, options *ast.CopyOptions) (engine.Feed, error) {
		decoder, err := NewCopyDecoder(in, fields, options, f.Zone(), f.MaxRowSize)
		return func(context.Context) (*vector.Batch, error) { return decoder.Next() }, err
	}
}

// Encoder writes rows to a file.
func (f Files) Encoder(out io.Writer, fields []types.Field, options *ast.CopyOptions) (engine.RowWriter, error) {
	if err := CheckWidth(fields); err != nil {
		return nil, err
	}
	encoder, err := NewCopyEncoder(fields, options, f.Zone())
	if err != nil {
		return nil, err
	}
	encoder.unframed = true
	return &copyWriter{out: out, encoder: encoder, pending: encoder.Start(nil)}, nil
}

type copyWriter struct {
	out     io.Writer
	encoder *CopyEncoder
	pending []byte
}

func (w *copyWriter) Write(b *vector.Batch) (err error) {
	for row := range b.Len {
		if w.pending, err = w.encoder.Append(w.pending, b, row); err != nil {
			return err
		}
	}
	_, err = w.out.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

func (w *copyWriter) Close() error {
	_, err := w.out.Write(w.encoder.End(w.pending))
	return err
}
