package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/eval"
	"github.com/deltasql/deltasql/sql/exec/internal/colcache"
	"github.com/deltasql/deltasql/sql/exec/internal/hashkey"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/vector"
)

const (
	// The tests are reordered after each of the first few batches, and then this often.
	reorderBatches = 16
	// A key filter that passes more than this share of its trial rows is dropped.
	keyFilterTrialRows = 1 << 15
	keyFilterMaxPass   = 0.85
	// stringTestCost is what a test of a string that is not dictionary-coded costs, against 1 for a number.
	stringTestCost = 8
	// Once the page indexes of this many row groups in a row were of no use, only one in as many is tried.
	pageIndexTrials = 8
)

// scanReader is one worker's side of a scan. It decodes each column only for the rows that the
// tests before it have kept, and learns which tests to run first.
type scanReader struct {
	*scan
	w    *worker
	emit consumer
	// ctx is the worker's, with the way to read the morsel at hand if that is remote.
	ctx context.Context
	// tests that can't fail come first, in any order. The others follow as they were written.
	tests       []*scanTest
	reorderable int
	batches     int
	// fruitless counts the row groups since the last in which a page was skipped.
	fruitless int

	file    int
	wanted  colcache.Columns
	reader  *colcache.Reader
	deleted deletedRows

	batchRows, unmeasured int
	// cached is for the row group's columns in the cache, and pages for those that are read from the file.
	cached, pages reservation
}

// scanTest is a filter or a key filter.
type scanTest struct {
	columns []int
	expr    eval.Expr
	keys    *hashkey.Filter

	cost         float64
	seen, passed int
}

func (s *scan) newReader(w *worker, emit consumer) *scanReader {
	r := &scanReader{scan: s, w: w, ctx: w.ctx, emit: emit, wanted: colcache.NewColumns(s.stored),
		batchRows: s.run.batchRows, cached: s.quota.reservation(), pages: s.quota.reservation()}
	w.shed = r.shed
	compiler := w.compiler(s.node.Columns)
	var fallible []*scanTest
	for _, filter := range s.filters {
		test := &scanTest{expr: compiler.Compile(filter)}
		plan.EachColumn(filter, func(c *plan.Column) {
			if i := slices.Index(s.node.Columns, c); !slices.Contains(test.columns, i) {
				test.columns = append(test.columns, i)
			}
		})
		if plan.CanFail(filter) || plan.IsVolatile(filter) {
			fallible = append(fallible, test)
		} else {
			r.tests = append(r.tests, test)
		}
	}
	for _, f := range s.keyFilters {
		r.tests = append(r.tests, &scanTest{keys: f.keys, columns: []int{slices.Index(s.node.Columns, f.column)}})
	}
	r.reorderable, r.tests = len(r.tests), append(r.tests, fallible...)
	return r
}

func (r *scanReader) read(m scanMorsel) (err error) {
	f := r.table.File(m.file)
	r.file, r.deleted = m.file, deletedRows{}
	if r.countsOnly(f.Rows) && !r.indexesRows() {
		return r.readRows(0, f.Rows-f.Deleted)
	}
	if m.rowGroup == wholeFile {
		if m.deleted, err = r.table.Deletions(r.ctx, m.file); err != nil {
			return r.inTable(err)
		}
	}
	if r.deleted = newDeletedRows(m.deleted); r.countsOnly(f.Rows) {
		return r.readRows(0, f.Rows)
	}
	file, err := r.openFile(r.ctx, m.file)
	if err != nil {
		return err
	}
	groups := []int{m.rowGroup}
	if m.rowGroup == wholeFile {
		groups = r.chooseRowGroups(file, f.Deleted)
	}
	for _, group := range groups {
		if err := r.readRowGroup(file, group, m.rows); err != nil {
			return err
		}
	}
	return nil
}

func (r *scanReader) readRowGroup(file *parquet.File, group int, part skip.Range) error {
	r.reader = r.run.columns.Open(r.ctx, r.run.store, keyOf(r.table.ID(), r.table.File(r.file)), file, group, r.fit(file, group), r.run.began)
	defer r.reader.Close()
	if part.Start > 0 {
		r.reader.Follow()
	}
	ranges, err := r.chooseRows(file.RowGroupRows(group), part.Start == 0)
	if err != nil {
		return r.inTable(err)
	}
	position := int64(0)
	for _, wanted := range ranges {
		if part.End > 0 {
			if wanted = (skip.Range{Start: max(wanted.Start, part.Start), End: min(wanted.End, part.End)}); wanted.Start >= wanted.End {
				continue
			}
		}
		for column := range r.stored {
			r.reader.Skip(column, int(wanted.Start-position))
		}
		if err := r.readRows(file.RowGroupStart(group)+wanted.Start, wanted.End-wanted.Start); err != nil {
			return err
		}
		position = wanted.End
	}
	return nil
}

// chooseRows skips pages of the open row group by their statistics.
func (r *scanReader) chooseRows(rows int64, counted bool) (ranges []skip.Range, err error) {
	if r.fruitless++; len(r.condition.Parts) == 0 || r.fruitless > pageIndexTrials && r.fruitless%pageIndexTrials != 0 {
		return []skip.Range{{End: rows}}, nil
	}
	ranges, skipped := r.condition.KeepRows(rows, func(column skip.Column) (pages *skip.Pages) {
		if stored, ok := r.storedColumn(column); ok && err == nil {
			pages, err = r.reader.PageBounds(stored)
		}
		return pages
	})
	if skipped > 0 {
		r.fruitless = 0
		r.stats.pagesSkipped.Add(int64(skipped * vector.Bit(counted)))
	}
	return ranges, err
}

// readRows reads the next n rows, of which the first has that index in the file.
func (r *scanReader) readRows(first, n int64) error {
	read := 0
	err := r.w.inSteps(r.batchRows, 0, int(n), func(from, to int) error {
		read = to
		return r.readBatch(first+int64(from), to-from)
	})
	r.countRead(int64(read), 0)
	return err
}

// partial is a batch that is being read: the columns so far, for the rows that are still wanted.
type partial struct {
	vector.Batch
	// rows are the wanted ones among total, or nil for all of them.
	rows  []int32
	total int
	// first is the index in the file of the first of total.
	first int64
	// loaded says which columns have been read, even if they have been dropped since.
	loaded []bool
}

func (r *scanReader) readBatch(first int64, n int) error {
	columns := len(r.node.Columns)
	p := &partial{Batch: vector.Batch{Len: n, Cols: make([]*vector.Vector, columns)}, total: n, first: first, loaded: vector.Zeroed[bool](r.w.arena, columns)}
	if p.rows = r.deleted.live(r.w.arena, first, n); p.rows != nil {
		p.Len = len(p.rows)
	}
	for _, test := range r.tests {
		if p.Len == 0 {
			break
		}
		if err := r.apply(test, p); err != nil {
			return err
		}
	}
	outputs := columns - r.node.FilterOnly
	for column := range columns {
		switch {
		case p.Len > 0 && column < outputs:
			if err := r.load(column, p); err != nil {
				return err
			}
		case !p.loaded[column] && r.columns[column].storedAt != notStored:
			r.reader.Skip(r.columns[column].storedAt, n)
		case !p.loaded[column]:
			for _, t := range r.columns[column].tracked {
				r.reader.Skip(t.storedAt, n)
			}
		}
	}
	if r.batches++; r.batches < reorderBatches || r.batches%reorderBatches == 0 {
		r.reorder()
	}
	if err := r.measure(); err != nil || p.Len == 0 {
		return err
	}
	p.Cols = p.Cols[:outputs]
	return r.emit(&p.Batch)
}

func (r *scanReader) load(column int, p *partial) error {
	switch c := &r.columns[column]; {
	case p.loaded[column]:
	case c.tracked != nil:
		v, err := r.readTracked(c, p)
		if err != nil {
			return r.inTable(err)
		}
		p.Cols[column] = v
	case c.storedAt == notStored:
		p.Cols[column] = c.values(r.w.arena, r.file, p)
	default:
		v, err := r.reader.Read(r.w.arena, c.storedAt, p.total, p.rows)
		if err != nil {
			return r.inTable(err)
		}
		// The fields of a struct may have other names in the files.
		if p.Cols[column] = v; v.Type.Fields != nil {
			p.Cols[column] = v.Retype(r.node.Columns[column].Type)
		}
	}
	p.loaded[column] = true
	return nil
}

func (r *scanReader) apply(test *scanTest, p *partial) (err error) {
	a := r.w.arena
	test.cost = 0
	for _, column := range test.columns {
		if err := r.load(column, p); err != nil {
			return err
		}
		if v := p.Cols[column]; v.Layout().Width() == 0 && (v.Dict == nil || v.Dict.Len > p.total) {
			test.cost += stringTestCost
		} else {
			test.cost++
		}
	}
	var kept []int32
	if test.keys != nil {
		kept = test.keys.Select(a, p.Cols[test.columns[0]])
	} else if kept, err = test.expr.Filter(eval.NewFrame(&p.Batch)); err != nil {
		return err
	}
	test.seen, test.passed = test.seen+p.Len, test.passed+len(kept)
	if len(kept) == p.Len {
		return nil
	}
	if p.Len = len(kept); p.Len == 0 {
		return nil
	}
	for column, v := range p.Cols {
		if v != nil && (column < len(p.Cols)-r.node.FilterOnly || r.neededAfter(test, column)) {
			p.Cols[column] = v.Select(a, kept)
		}
	}
	if p.rows != nil {
		kept = vector.Gather(a, p.rows, kept)
	}
	p.rows = kept
	return nil
}

func (r *scanReader) neededAfter(test *scanTest, column int) bool {
	later := r.tests[slices.Index(r.tests, test)+1:]
	return slices.ContainsFunc(later, func(t *scanTest) bool { return slices.Contains(t.columns, column) })
}

// reorder puts first the tests that drop the most rows for their cost.
func (r *scanReader) reorder() {
	before := len(r.tests)
	r.tests = slices.DeleteFunc(r.tests, func(t *scanTest) bool {
		return t.keys != nil && t.seen > keyFilterTrialRows && t.passRate() > keyFilterMaxPass
	})
	r.reorderable -= before - len(r.tests)
	slices.SortStableFunc(r.tests[:r.reorderable], func(a, b *scanTest) int { return cmp.Compare(b.yield(), a.yield()) })
}

func (t *scanTest) passRate() float64 { return float64(t.passed+1) / float64(t.seen+2) }

func (t *scanTest) yield() float64 { return (1 - t.passRate()) / max(t.cost, 1) }
