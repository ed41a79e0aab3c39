package delta

import (
	"context"
	"fmt"

	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/vector"
)

// writerLimits bound one Writer.
type writerLimits struct {
	fileBytes int64 // a file is finished at about this size
	openFiles int
}

var defaultLimits = writerLimits{fileBytes: 128 << 20, openFiles: 8}

// A writer has another file open for each openFileRoom bytes that it can count on.
const openFileRoom = 16 << 20

// Writer turns batches into data files. It is for one goroutine; use one for each worker.
//
// A few partitions, those that come with many rows at once, stream into open files. The rows of the
// others wait in a backlog, on disk if need be, and are written a partition at a time at the end.
type Writer struct {
	ctx    context.Context
	logs   *Logs
	table  *Snapshot
	limits writerLimits
	// syncs is nil if the caller's context has pending files, to which these belong.
	syncs *object.Pending
	// A writer that has joined no team is alone in one of its own.
	team  *Team
	alone bool

	kind            fileKind
	compressesAside bool
	fileLayout

	// partitions is nil until there is a row. numbered has the same, with gaps for other writers'.
	partitions map[string]*partition
	numbered   []*partition
	streaming  []*partition // those that may have an open file
	backlog    *backlog
	dealer     *spill.Dealer
	// memory is charged for known, the bytes of partitions.
	memory spill.Memory
	known  int
	// fileRoom is the memory for one open file.
	fileRoom int
	// rows counts those that were given.
	rows  int
	files []AddFile

	arena vector.Arena
	key   []byte
}

// partition is what one writer knows of a destination.
type partition struct {
	*destination
	// settled says that it will not begin to stream, since that would cut its rows into more files.
	streams, settled bool
	file             *dataFile
	// writtenAt is the writer's count of rows when it last streamed some.
	writtenAt int
	// rows are those of the current batch, if it streams.
	rows []int32
}

// NewWriter returns a writer of files for s. It touches the store only once it has rows.
// Call s.CheckWritable first to refuse a table early; otherwise the first Write does.
func (l *Logs) NewWriter(ctx context.Context, s *Snapshot) *Writer {
	w := &Writer{ctx: ctx, logs: l, table: s, limits: defaultLimits}
	if object.PendingOf(ctx) == nil {
		w.ctx, w.syncs = object.WithPending(ctx)
	}
	return w
}

// NewRewriter is NewWriter for rows that may have been in the table before. If s.TracksRows, batches
// end with two more BIGINT columns: the id and the commit version to keep, or NULL for new ones.
func (l *Logs) NewRewriter(ctx context.Context, s *Snapshot) *Writer {
	w := l.NewWriter(ctx, s)
	w.kind = rewrittenRows
	return w
}

// NewChangeWriter returns a writer of change files. Its batches end with one more column, _change_type.
func (l *Logs) NewChangeWriter(ctx context.Context, s *Snapshot) *Writer {
	w := l.NewWriter(ctx, s)
	w.kind = changedRows
	return w
}

func (w *Writer) prepare() error {
	if w.dataFields != nil {
		return nil
	}
	if err := w.table.CheckWritable(); err != nil {
		return err
	}
	layout, err := w.table.layout(w.kind)
	if err == nil {
		w.fileLayout = layout
	}
	return err
}

func (w *Writer) begin() error {
	if err := w.prepare(); err != nil {
		return err
	}
	if w.team == nil {
		w.team, w.alone = NewTeam(w.logs.hold(w.ctx, "write"), 1), true
	}
	w.partitions, w.fileRoom = map[string]*partition{}, w.team.Room()
	if len(w.partitionColumns) == 0 {
		w.streaming = []*partition{{destination: &destination{values: map[string]string{}}, streams: true}}
		return nil
	}
	w.backlog, w.memory = w.team.backlogOf(w), w.team.space.Reserve()
	w.dealer = w.backlog.piles.NewDealer(w.fileRoom)
	w.dealer.Divert = w.startStreaming
	w.limits.openFiles = min(w.limits.openFiles, max(w.fileRoom/openFileRoom, 1))
	w.fileRoom /= w.limits.openFiles
	return nil
}

// Write takes rows with the table's columns, in vectors of any shape. It keeps nothing of b.
// After an error, call Abort.
func (w *Writer) Write(b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	if w.partitions == nil {
		if err := w.begin(); err != nil {
			return err
		}
	}
	if w.kind != changedRows {
		if err := checkNotNull(w.table.fields, b); err != nil {
			return err
		}
	}
	defer w.arena.Reset()
	w.rows += b.Len
	data := &vector.Batch{Len: b.Len, Cols: make([]*vector.Vector, len(w.dataColumns))}
	for i, column := range w.dataColumns {
		// The fields of a struct may have other names in the files.
		if data.Cols[i] = b.Cols[column]; w.dataFields[i].Type.IsNested() && hasMappingMode(w.table) {
			data.Cols[i] = data.Cols[i].Retype(w.dataFields[i].Type)
		}
	}
	if w.backlog == nil {
		return w.stream(w.streaming[0], data)
	}
	numbers, err := w.split(b)
	if err != nil {
		return err
	}
	return w.route(data, numbers)
}

func (w *Writer) stream(p *partition, rows *vector.Batch) (err error) {
	if p.writtenAt = w.rows; p.file == nil {
		if p.file, err = w.createFile(p.dir, w.fileRoom); err != nil {
			return err
		}
	}
	if err := p.file.write(rows); err != nil {
		return err
	}
	if p.file.full(w.limits.fileBytes) {
		return w.closeFile(p)
	}
	return nil
}

func (w *Writer) closeFile(p *partition) error {
	file := p.file
	if file == nil {
		return nil
	}
	p.file = nil
	add, err := file.close(p.values)
	if err == nil {
		w.files = append(w.files, add)
	}
	return err
}

// Close finishes and syncs the files, except for those that are left to a team. After an error, call Abort.
func (w *Writer) Close() error {
	if w.dealer != nil {
		w.limits.openFiles = 0 // the last rows can share files with other workers'
		if err := w.dealer.Deal(); err != nil {
			return err
		}
	}
	for _, p := range w.streaming {
		if err := w.closeFile(p); err != nil {
			return err
		}
	}
	if w.alone {
		defer w.team.space.Release()
		if err := w.team.Finish(inTurn); err != nil {
			return err
		}
	}
	w.forget()
	return w.awaitSyncs()
}

func inTurn(n int, do func(unit int) error) (err error) {
	for unit := 0; unit < n && err == nil; unit++ {
		err = do(unit)
	}
	return err
}

// forget lets go of the buffers, since the writer is kept until its statement ends.
func (w *Writer) forget() {
	w.partitions, w.numbered, w.streaming, w.backlog, w.dealer, w.arena = nil, nil, nil, nil, nil, vector.Arena{}
}

func (w *Writer) awaitSyncs() error {
	if err := w.syncs.Wait(); err != nil {
		return fmt.Errorf("syncing the data files of the table at %s: %w", w.table.location, err)
	}
	return nil
}

// Files returns the files that were made, for Snapshot.Append. Call it after Close.
func (w *Writer) Files() []AddFile { return w.files }

// Abort deletes all that was written, even after Close. It may be called more than once.
func (w *Writer) Abort() {
	for _, p := range w.streaming {
		if p.file != nil {
			p.file.abort()
		}
	}
	if w.forget(); w.alone {
		w.team.space.Release()
	}
	_ = w.syncs.Wait() // Windows cannot delete a file that is open
	w.logs.Discard(w.ctx, w.table.location, w.files)
	w.files = nil
}

// Check refuses the rows that Write would, and writes nothing. It is for rows that are written later.
func (w *Writer) Check(b *vector.Batch) error {
	if err := w.prepare(); err != nil {
		return err
	}
	for _, column := range w.partitionColumns {
		for row := range b.Len {
			if _, err := formatPartitionValue(w.table.fields[column], b.Cols[column], row); err != nil {
				return err
			}
		}
	}
	return checkNotNull(w.table.fields, b)
}

// LimitFileSize makes the writer finish each file at about that many bytes.
func (w *Writer) LimitFileSize(bytes int64) { w.limits.fileBytes = bytes }

// CompressAside lets the writer use processors that would otherwise be idle.
func (w *Writer) CompressAside() { w.compressesAside = true }
