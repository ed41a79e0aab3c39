// Package parquet reads and writes Parquet files as vectors.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet/internal/codec"
	"github.com/deltasql/deltasql/storage/parquet/internal/meta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// trailerSize covers the footer's length and the magic number after it.
	trailerSize = 8
	// footerGuess is enough for most footers to arrive in one read.
	footerGuess = 16<<10 - codec.Padding
	// maxGroupRows is beyond any real row group, and keeps sums of rows from overflowing.
	maxGroupRows = 1 << 36
)

// File is a Parquet file's footer. It is immutable and holds no descriptor, so it can be cached and shared.
type File struct {
	store object.Store
	path  string
	// remote says that the file is in an object store.
	remote bool
	// dataEnd is where the footer starts.
	dataEnd    int64
	footerSize int
	footer     *meta.Footer
	root       *node
	leaves     []*leaf
	rows       int64
	// starts has the index of each row group's first row.
	starts []int64
}

// Open reads the footer of a file of the given size.
func Open(ctx context.Context, store object.Store, path string, size int64) (*File, error) {
	f := &File{store: store, path: path, remote: object.IsURL(path)}
	if err := f.readFooter(ctx, size); err != nil {
		return nil, f.explain(err, "its footer")
	}
	return f, nil
}

func (f *File) readFooter(ctx context.Context, size int64) error {
	if size < int64(len(magic)+trailerSize) {
		return fmt.Errorf("%d bytes are too few for a Parquet file", size)
	}
	in := source{ctx: ctx, file: f}
	defer in.close()
	var buffer codec.Buffer
	defer buffer.Release()
	tail := buffer.Bytes(int(f.tailBytes(size)))
	if err := in.readAt(tail, size-int64(len(tail))); err != nil {
		return err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	if end := string(trailer[4:]); end == encryptedMagic {
		return f.unsupported("Encryption")
	} else if end != magic {
		return errors.New("the file does not end as a Parquet file does")
	}
	f.footerSize = int(binary.LittleEndian.Uint32(trailer))
	if f.dataEnd = size - trailerSize - int64(f.footerSize); f.dataEnd < int64(len(magic)) {
		return errors.New("it claims to be longer than the file")
	}
	if f.footerSize > len(tail) {
		tail = buffer.Bytes(f.footerSize)
		if err := in.readAt(tail, f.dataEnd); err != nil {
			return err
		}
	}
	var err error
	if f.footer, err = meta.ParseFooter(tail[len(tail)-f.footerSize:]); f.footer.Encrypted {
		return f.unsupported("Encryption")
	} else if err != nil {
		return err
	}
	if f.root, f.leaves, err = parseSchema(f.footer.Schema, f.footer.Properties); err != nil {
		return err
	}
	if f.footer.SparkSchema != "" {
		f.root.typ = withSparkTypes(f.root.typ, f.footer.SparkSchema)
	}
	f.footer.Schema, f.footer.SparkSchema = nil, ""
	return f.countRows()
}

func (f *File) countRows() error {
	for _, group := range f.footer.RowGroups {
		if len(group.Chunks) != len(f.leaves) || group.Rows > maxGroupRows {
			return errors.New("a row group does not match the schema")
		}
		for i, chunk := range group.Chunks {
			if chunk.Values < group.Rows || chunk.Values > group.Rows && f.leaves[i].maxRep == 0 {
				return fmt.Errorf("column %s has %d values for %d rows", f.leaves[i].name, chunk.Values, group.Rows)
			}
		}
		f.starts, f.rows = append(f.starts, f.rows), f.rows+group.Rows
	}
	return nil
}

// Fields returns the file's columns, in the types that Spark gives them. They must not be changed.
func (f *File) Fields() []types.Field { return f.root.typ.Fields }

// NumRowGroups is the number of row groups.
func (f *File) NumRowGroups() int { return len(f.footer.RowGroups) }

// RowGroupRows is the number of rows in row group g.
func (f *File) RowGroupRows(g int) int64 { return f.footer.RowGroups[g].Rows }

// RowGroupStart is the index in the file of the first row of row group g.
func (f *File) RowGroupStart(g int) int64 { return f.starts[g] }

// NumRows is the number of rows in the file.
func (f *File) NumRows() int64 { return f.rows }

// Size estimates the bytes that f keeps alive.
func (f *File) Size() int { return 512 + f.footerSize + len(f.leaves)*(400+200*f.NumRowGroups()) }

// explain turns a fault in the file's contents into an error for users. Others are one already.
func (f *File) explain(err error, part string) error {
	if known := (*sqlerr.Error)(nil); errors.As(err, &known) {
		return err
	}
	if errors.Is(err, vector.ErrTooLarge) {
		return sqlerr.New(sqlerr.OutOfMemory, "UNABLE_TO_ACQUIRE_MEMORY", "In the Parquet file %s, a page or a batch of rows of %s takes more than %d MiB.",
			f.path, part, vector.DecodedLimit()>>20).WithHint("That is half of --memory-limit. Raise the limit, unless the file is damaged.")
	}
	return sqlerr.New(sqlerr.DamagedData, "FAILED_READ_FILE.NO_HINT", "The Parquet file %s is damaged, in %s: %v.", f.path, part, err)
}

func (f *File) unsupported(feature string) error {
	return sqlerr.Unsupported("%s, which the Parquet file %s uses,", feature, f.path)
}
