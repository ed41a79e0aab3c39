package text

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/storage/object"
)

// Columns are inferred from about sampleBytes, shared among at most sampledFiles.
const (
	sampleBytes      = 16 << 20
	sampledFiles     = 1000
	leastSampleBytes = 16 << 10
)

// Sampler is what NewTable reads with.
type Sampler struct {
	Store object.Store
	// Expect, if not nil, is told which files are about to be read, in their order.
	Expect  func(files []int)
	Reserve Reserve
	// Pause is called between chunks. Its error ends the reading.
	Pause func() error
}

// survey learns the columns of a format from chunks.
type survey interface {
	startFile(f *File, c *Chunk) error
	// add returns the number of rows.
	add(c *Chunk) (int, error)
	// undecided reports whether more rows might settle how some are to be read.
	undecided() bool
	settle() error
}

// sampleOrder returns the files to sample, spread evenly.
func (t *Table) sampleOrder(all bool) (order []int) {
	n := len(t.files)
	if !all {
		n = min(n, sampledFiles)
	}
	for i := range n {
		order = append(order, i*len(t.files)/n)
	}
	if !t.format.detect {
		// Spark takes the columns of CSV from its largest file.
		slices.SortStableFunc(order, func(a, b int) int { return int(min(max(t.files[b].Size-t.files[a].Size, -1), 1)) })
	}
	return order
}

func (t *Table) sample(ctx context.Context, sampler Sampler, s survey) error {
	f := t.format
	order := t.sampleOrder(f.sampleAll || f.merge != nil && *f.merge)
	share := max(sampleBytes/max(len(order), 1), leastSampleBytes)
	headerOnly := f.name == CSV && !f.infer && t.columns.Schema == nil && len(t.columns.Types) == 0
	if headerOnly {
		share = leastSampleBytes
	}
	if sampler.Expect != nil && (f.detect || !headerOnly) {
		sampler.Expect(order)
	}
	pass := samplePass{Table: t, Sampler: sampler, survey: s, step: min(share, f.chunkBytes)}
	for _, i := range order {
		if err := pass.read(ctx, i, func(read int) bool { return read < share || f.sampleAll && !headerOnly }); err != nil {
			return err
		}
		if headerOnly && !f.detect && t.layouts[i].width > 0 {
			break
		}
	}
	t.rowsPerByte = float64(pass.rows) / float64(max(pass.bytes, 1))
	if !pass.partial && len(order) == len(t.files) {
		return nil
	}
	// Files that are sorted by date begin with the days that could be months.
	pass.step = f.chunkBytes
	for i := 0; i < len(t.files) && s.undecided(); i++ {
		if err := pass.read(ctx, i, func(int) bool { return s.undecided() }); err != nil {
			return err
		}
	}
	return nil
}

type samplePass struct {
	*Table
	Sampler
	survey survey
	step   int
	chunk  Chunk

	rows, bytes int64
	partial     bool
}

// read surveys the chunks of a file for as long as more, which is given the bytes so far, says.
func (p *samplePass) read(ctx context.Context, i int, more func(read int) bool) error {
	f, err := p.Open(ctx, p.Store, i)
	if err != nil {
		return err
	}
	defer f.Close()
	for read := 0; !f.Done() && (read == 0 || more(read)); read += len(p.chunk.text) {
		if err := p.Pause(); err != nil {
			return err
		}
		if err := f.next(&p.chunk, p.step, p.Reserve); err != nil {
			return err
		}
		if p.layouts[i] = f.layout; read == 0 {
			f.layout.encoding = f.text.Name()
			if err := p.survey.startFile(f, &p.chunk); err != nil {
				return err
			}
		}
		p.chunk.mapping = f.mapping
		rows, err := p.survey.add(&p.chunk)
		if err != nil {
			return err
		}
		p.rows += int64(rows)
	}
	p.bytes, p.partial = p.bytes+f.Position(), p.partial || !f.Done()
	return nil
}
