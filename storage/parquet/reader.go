package parquet

import (
	"context"
	"errors"
	"fmt"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/parquet/internal/codec"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// RowGroupReader reads columns, each at its own pace. It is for one goroutine at a time.
type RowGroupReader struct {
	source  source
	group   int
	columns []column
	scratch *scratch
}

type column struct {
	root   *assembler
	chunks []*chunkReader
	// position counts the rows consumed, of which the chunks have yet to pass skipped.
	position int64
	skipped  int
	err      error
}

// ReadRowGroup prepares to read fields from row group g. They are matched by name, ignoring case,
// at every depth. What the file lacks reads as NULL, and a narrower stored type is widened.
// Nothing is fetched until a column is read.
func (f *File) ReadRowGroup(ctx context.Context, g int, fields []types.Field) (*RowGroupReader, error) {
	r := &RowGroupReader{source: source{ctx: ctx, file: f}, group: g, columns: make([]column, len(fields)), scratch: scratchPool.Get().(*scratch)}
	for i, field := range fields {
		var err error
		if r.columns[i].root, err = r.planField(&r.columns[i], f.root, field, scope{}, field.Name); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

func (r *RowGroupReader) planField(col *column, parent *node, field types.Field, within scope, path string) (*assembler, error) {
	n, ambiguous := parent.child(field)
	if ambiguous {
		return nil, sqlerr.New(sqlerr.AmbiguousColumn, "AMBIGUOUS_REFERENCE",
			"The Parquet file %s has several columns named %s, which differ only in case.", r.source.file.path, path)
	}
	return r.plan(col, n, field.Type, within, path)
}

// plan builds the assembler that reads n, which may be nil, as t.
func (r *RowGroupReader) plan(col *column, n *node, t *types.Type, within scope, path string) (_ *assembler, err error) {
	if n == nil || n.leaf == nil || n.typ.Kind == types.KindNull || t.Kind == types.KindNull {
		return &assembler{typ: t}, nil
	}
	file, s := r.source.file, &assembler{typ: t, node: n, within: within}
	switch layout := vector.LayoutOf(t); {
	case n.children == nil:
		if n.leaf.foreign != "" {
			return nil, file.unsupported(fmt.Sprintf("The type %s of column %s", n.leaf.foreign, path))
		}
		convert, ok := n.leaf.conversionTo(t)
		if !ok {
			return nil, file.mismatch(path, n.typ, t)
		}
		if s.chunk, err = r.openChunk(col, n.leaf); err != nil {
			return nil, err
		}
		expectNulls := n.leaf.maxDef > within.def && s.chunk.pages.chunk.Nulls != 0
		s.chunk.values = &valueReader{leaf: n.leaf, typ: t, convert: convert, scratch: r.scratch, expectNulls: expectNulls}
		return s, nil
	case layout != vector.LayoutOf(n.typ) || layout == vector.LayoutList && t.Kind != n.typ.Kind:
		return nil, file.mismatch(path, n.typ, t)
	case t.Kind == types.KindVariant:
		return r.planVariant(col, n, within, path)
	}
	s.children = make([]*assembler, len(t.Fields))
	for i, field := range t.Fields {
		if vector.LayoutOf(t) == vector.LayoutList {
			s.children[i], err = r.plan(col, n.children[i], field.Type, n.elements, path+"."+field.Name)
		} else {
			s.children[i], err = r.planField(col, n, field, within, path+"."+field.Name)
		}
		if err != nil {
			return nil, err
		}
		if s.chunk == nil {
			s.chunk = s.children[i].chunk
		}
	}
	if s.chunk == nil {
		// None of the wanted leaves is stored, but the levels of any other tell the shape.
		s.chunk, err = r.openChunk(col, n.leaf)
	}
	return s, err
}

func (f *File) mismatch(path string, stored, wanted *types.Type) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
		"Column %s of the Parquet file %s is stored as %s, and cannot be read as %s.", path, f.path, stored.SQL(), wanted.SQL())
}

func (r *RowGroupReader) openChunk(col *column, l *leaf) (*chunkReader, error) {
	file := r.source.file
	chunk := &file.footer.RowGroups[r.group].Chunks[l.index]
	if chunk.External {
		return nil, file.unsupported("Keeping a column in another file")
	}
	if !codec.Readable(chunk.Codec) {
		return nil, file.unsupported(fmt.Sprintf("The compression codec %s", chunk.Codec))
	}
	pages := pageReader{source: &r.source, chunk: chunk, text: l.width == 0, next: chunk.Start()}
	c := &chunkReader{leaf: l, pages: pages, scratch: r.scratch, unseen: chunk.Values}
	col.chunks = append(col.chunks, c)
	return c, nil
}

// Read consumes the next n rows of a column. If rows is not nil it returns only those, which are
// ascending positions among the n.
//
// The result lies in a, or owns its memory if a is nil; it never refers to the reader's buffers.
// Strings that are stored with a dictionary come as codes, with one Dict on the heap for the whole
// row group. Wide decimals are narrow where they fit, and a missing column is a constant.
func (r *RowGroupReader) Read(a *vector.Arena, column, n int, rows []int32) (*vector.Vector, error) {
	col := &r.columns[column]
	if col.err != nil {
		return nil, col.err
	}
	v, err := r.read(a, col, n, rows)
	col.err = err
	return v, err
}

func (r *RowGroupReader) read(a *vector.Arena, col *column, n int, rows []int32) (*vector.Vector, error) {
	file, count := r.source.file, n
	total := file.RowGroupRows(r.group)
	if col.position += int64(n); col.position > total {
		return nil, sqlerr.Internal("A read went past the end of a row group of %s.", file.path)
	}
	if rows != nil {
		count = len(rows)
	}
	if count == 0 {
		col.skipped += n
		return vector.NewBuilder(nil, col.root.typ, 0).Vector(), nil
	}
	for _, c := range col.chunks {
		err := c.read(a, col.skipped, n, rows)
		if err == nil && col.position == total && (c.left > 0 || c.unseen > 0) {
			err = errCount
		}
		if errors.Is(err, errRange) || errors.Is(err, errAncient) {
			return nil, file.unreadable(c, err)
		} else if err != nil {
			return nil, file.explain(err, "column "+c.leaf.name)
		}
	}
	col.skipped = 0
	v, err := col.root.assemble(a, count)
	if err != nil {
		return nil, file.explain(err, "column "+col.root.node.name)
	}
	return v, nil
}

func (f *File) unreadable(c *chunkReader, cause error) error {
	state, class := sqlerr.NumericOutOfRange, "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH"
	if errors.Is(cause, errAncient) {
		state, class = sqlerr.FeatureNotSupported, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME"
	}
	return sqlerr.New(state, class, "Column %s of the Parquet file %s cannot be read as %s: %v.", c.leaf.name, f.path, c.values.typ.SQL(), cause)
}

// Skip passes the next n rows of a column. The work is put off until the column is read again.
// Outside lists and maps, a page that is passed whole is never decompressed.
func (r *RowGroupReader) Skip(column, n int) {
	r.columns[column].position += int64(n)
	r.columns[column].skipped += n
}

// Close releases the file and the buffers. It may be called again.
func (r *RowGroupReader) Close() {
	if r.scratch == nil {
		return
	}
	for _, col := range r.columns {
		for _, c := range col.chunks {
			c.close()
		}
	}
	r.source.close()
	r.scratch.gathered.Release()
	scratchPool.Put(r.scratch)
	r.columns, r.scratch = nil, nil
}

// eachLeaf visits the leaves that reading fields opens.
func (f *File) eachLeaf(fields []types.Field, visit func(*leaf)) {
	for _, field := range fields {
		n, _ := f.root.child(field)
		eachLeafOf(n, field.Type, visit)
	}
}

// eachLeafOf visits those that reading n, which may be nil, as t opens. A nil t stands for all of n.
func eachLeafOf(n *node, t *types.Type, visit func(*leaf)) (found bool) {
	switch {
	case n == nil || n.leaf == nil:
		return false
	case n.children == nil:
	case t != nil && t.Kind == types.KindStruct:
		for _, field := range t.Fields {
			child, _ := n.child(field)
			found = eachLeafOf(child, field.Type, visit) || found
		}
	default:
		for i, child := range n.children {
			var part *types.Type
			if t != nil && t.Kind != types.KindVariant && len(t.Fields) == len(n.children) {
				part = t.Fields[i].Type
			}
			found = eachLeafOf(child, part, visit) || found
		}
	}
	if !found {
		visit(n.leaf)
	}
	return true
}
