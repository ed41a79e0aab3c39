package exec

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/sql/exec/internal/fetch"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/text"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// textScan reads text files. The morsels of a file take turns at cutting their records from it, and
// each lets the next go on before it parses its own.
type textScan struct {
	*scan
	files *textFiles
	// fields are the places in the text table of the stored columns.
	fields     []int
	read, rows atomic.Int64
	total      int64
}

// textMorsel is the records of a file up to about a stored offset.
type textMorsel struct {
	file  *sharedFile
	until int64
	// turn is nil for the first morsel of a file, and next for the last.
	turn, next chan struct{}
}

type sharedFile struct {
	number int
	// mu keeps a statement that has ended from closing the file under a worker.
	mu     sync.Mutex
	file   *text.File
	closed bool
	stop   func() bool
	// view and finish are nil unless the file is remote.
	view   *fetch.View
	finish func()
}

func (f *sharedFile) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file != nil {
		f.file.Close()
	}
	f.file, f.closed = nil, true
}

func (s *scan) textSegments(files *textFiles) []segment {
	t := &textScan{scan: s, files: files}
	for _, field := range s.stored {
		t.fields = append(t.fields, types.FieldIndex(files.text.Fields(), field.Name))
	}
	segments := then([]segment{{open: t.open}}, func(w *worker, next consumer) consumer { return filterStage(s.node.Columns, s.filters)(w, next) })
	return then(segments, projectStage(s.node.Columns, plan.Exprs(s.node.Output())))
}

func (t *textScan) open(ctx context.Context) (source, error) {
	files, err := t.chooseFiles(ctx)
	if err != nil {
		return source{}, err
	}
	t.countFiles(len(files))
	var morsels []textMorsel
	var shared []*sharedFile
	for _, number := range files {
		size := t.files.File(int(number)).Size
		stride, compressed := t.files.text.Stride(int(number))
		if compressed && len(files) >= 2*t.run.pool.threads {
			stride = size // so that several are decompressed at once
		}
		m := textMorsel{file: &sharedFile{number: int(number)}}
		shared = append(shared, m.file)
		for m.until = stride; m.until < size; m.until += stride {
			m.next = make(chan struct{})
			morsels = append(morsels, m)
			m.turn, m.next = m.next, nil
		}
		morsels, t.total = append(morsels, m), t.total+size
	}
	t.countRead(0, t.total)
	var done func()
	if t.remote {
		done = t.readAhead(ctx, shared)
	}
	return source{morsels: len(morsels), done: done, reader: func(w *worker, emit consumer) task {
		r := &textReader{textScan: t, w: w, emit: emit, memory: t.run.reservation("reading of text"),
			parser: t.files.text.NewParser(t.fields, w.arena, t.run.batchRows)}
		return func(morsel int) error { return r.readMorsel(morsels[morsel]) }
	}}, nil
}

// textReader is one worker's part of a textScan.
type textReader struct {
	*textScan
	w      *worker
	emit   consumer
	memory reservation
	parser *text.Parser
	chunk  text.Chunk
}

func (r *textReader) readMorsel(m textMorsel) error {
	defer r.memory.release()
	if err := r.await(m.turn); err != nil {
		return err
	}
	for more := true; more; {
		var got bool
		var err error
		if got, more, err = r.cut(m); err != nil {
			return err
		}
		if !more && m.next != nil {
			close(m.next)
		}
		if !got {
			break
		}
		if err := r.parser.Parse(&r.chunk, func(b *vector.Batch) error { return r.emitBatch(m.file.number, b) }); err != nil {
			return err
		}
		r.run.notices.progress(r.files.notice, r.describeProgress)
		if err := r.w.checkpoint(); err != nil {
			return err
		}
	}
	return nil
}

func (r *textReader) await(turn chan struct{}) error {
	if turn == nil {
		return nil
	}
	select {
	case <-turn:
		return nil
	default:
	}
	if err := r.w.idle(func() {
		select {
		case <-turn:
		case <-r.w.ctx.Done():
		}
	}); err != nil {
		return err
	}
	return context.Cause(r.w.ctx)
}

// cut reads the morsel's next chunk, if it has one, and reports whether yet another follows.
func (r *textReader) cut(m textMorsel) (got, more bool, err error) {
	f := m.file
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return false, false, context.Cause(r.w.ctx)
	}
	ctx := r.w.ctx
	if f.view != nil {
		ctx, f.view.Wait = object.WithOpener(ctx, f.view), r.w.awaitNetwork
	}
	if f.file == nil {
		if f.file, err = r.files.text.Open(ctx, r.run.store, f.number); err != nil {
			return false, false, err
		}
		f.stop = context.AfterFunc(r.w.ctx, f.close)
	} else if m.next != nil && f.file.Position() >= m.until {
		return false, false, nil
	}
	before := f.file.Position()
	if err := f.file.Next(&r.chunk, r.memory.resize); err != nil {
		return false, false, err
	}
	r.read.Add(f.file.Position() - before)
	if !f.file.Done() {
		return true, m.next == nil || f.file.Position() < m.until, nil
	}
	if surprise := f.file.Surprise(); surprise != "" {
		r.run.notices.add(r.files.notice, surprise)
	}
	if f.stop(); f.finish != nil {
		f.finish()
	}
	f.file.Close()
	f.file, f.closed = nil, true
	return true, false, nil
}

func (r *textReader) emitBatch(file int, stored *vector.Batch) error {
	if err := r.w.checkpoint(); err != nil {
		return err
	}
	r.rows.Add(int64(stored.Len))
	r.countRead(int64(stored.Len), 0)
	b := &vector.Batch{Len: stored.Len, Cols: make([]*vector.Vector, len(r.columns))}
	for i, c := range r.columns {
		if c.storedAt == notStored {
			b.Cols[i] = c.perFile.Repeat(file, b.Len)
		} else {
			b.Cols[i] = narrowTo(stored.Cols[c.storedAt], r.node.Columns[i].Type)
		}
	}
	return r.emit(b)
}

// narrowTo leaves out the fields of structs that t lacks.
func narrowTo(v *vector.Vector, t *types.Type) *vector.Vector {
	if !t.IsNested() || v.Type == t {
		return v
	}
	narrow := *v
	if narrow.Type = t; v.Dict != nil {
		narrow.Dict = narrowTo(v.Dict, t)
		return &narrow
	}
	narrow.Children = make([]*vector.Vector, len(t.Fields))
	for i, field := range t.Fields {
		at := i
		if t.Kind == types.KindStruct {
			at = slices.IndexFunc(v.Type.Fields, func(f types.Field) bool { return f.Name == field.Name })
		}
		narrow.Children[i] = narrowTo(v.Children[at], field.Type)
	}
	return &narrow
}

func (t *textScan) describeProgress() string {
	read := t.read.Load()
	return fmt.Sprintf("Read %d of %d MB (%d%%) of %s, with %d rows so far.", read/1e6, t.total/1e6, 100*read/max(t.total, 1), t.table.name, t.rows.Load())
}
