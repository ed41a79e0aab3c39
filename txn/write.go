package txn

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
)

// Target is a table to be written.
type Target struct {
	Location string
	// Entry is nil for a table named by its path.
	Entry *catalog.Entry
	// New says that this statement creates Entry, and Empty that it adds no rows.
	New, Empty bool
	// Appends says that the statement only adds rows, in the columns that the table has. The write's
	// Snapshot may then lack rows that the transaction has added.
	Appends bool
}

func (t Target) managed() bool { return t.Entry != nil && t.Entry.Kind == catalog.KindManaged }

// Write is one statement's change to one table. It has no effect until Stage.
type Write struct {
	// Snapshot starts as the table that the statement sees, or as an absent one. The caller replaces
	// it with what Define, Remove or Truncate make of it, before asking for writers.
	Snapshot *delta.Snapshot
	// Rearranges says that the write only moves rows between files, as OPTIMIZE does. Readers of
	// changes pass over it, and it conflicts only with the removal of files that it read or removes.
	// Set it before calling Remove.
	Rearranges bool
	// ClusteringProvider marks the new files as clustered by that method.
	ClusteringProvider string

	txn    *Txn
	target Target
	hidden bool
	// start is the first Snapshot. Remove, DeleteRows and Reads take its file numbers.
	start *delta.Snapshot
	reads []delta.Read
	// owned are the files that no writer made: deletion vectors, and a clone's copies.
	owned   []delta.AddFile
	sequels []sequel
	// adopted are data files that another engine wrote.
	adopted []delta.AddFile

	mu                     sync.Mutex
	writers, changeWriters []*delta.Writer
	appenders              []*Appender
}

// Write begins a change, which Stage or Abort ends. If the table cannot be committed together with
// what is staged, an explicit transaction refuses it, and an implicit one first commits the rest.
// So call it before the statement stages anything else.
func (t *Txn) Write(ctx context.Context, target Target) (*Write, error) {
	if t.Authorize != nil {
		if err := t.Authorize(ctx, target); err != nil {
			return nil, err
		}
	}
	w := &Write{txn: t, target: target}
	fresh := target.New && target.managed()
	if other := t.rival(target, fresh); other != nil {
		if t.modes.Explicit {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.MULTI_TABLE_TRANSACTION",
				"This transaction has written the table at %s, and cannot also write the one at %s: only managed tables, used by name, commit together.",
				other.snapshot.Location(), target.Location).WithHint("COMMIT before writing another table.")
		}
		if err := t.Commit(ctx); err != nil {
			return nil, err
		}
		// What the statement saw of the target may have been staged, and is now committed.
		if s := t.seen[target.Location]; s != nil && s.snapshot.Changed() {
			delete(t.seen, target.Location)
		}
	}
	if err := t.sealBefore(ctx, target); err != nil {
		return nil, err
	}
	if fresh {
		w.Snapshot, w.hidden = delta.Absent(target.Location), true
		w.start = w.Snapshot
		t.claim(w.start)
		return w, t.names.Reserve(ctx, target.Entry)
	}
	var err error
	if w.Snapshot, err = t.Definition(ctx, target.Location); errors.Is(err, delta.ErrNoTable) {
		w.Snapshot, err = delta.Absent(target.Location), nil
	}
	if err != nil {
		return nil, err
	}
	if err := t.refusal(t.catalog.ManagedID(target.Location)); err != nil {
		return nil, err
	}
	if target.Entry != nil && !target.New {
		t.names.Rely(target.Entry)
	}
	w.start = w.Snapshot
	t.claim(w.start)
	return w, w.Snapshot.CheckWritable()
}

// Target is the table that w changes.
func (w *Write) Target() Target { return w.target }

// rival returns a staged table that cannot be committed in one step with target.
func (t *Txn) rival(target Target, hidden bool) *table {
	joins := target.managed()
	if tab := t.tables[target.Location]; tab != nil {
		hidden, joins = tab.hidden, joins && !tab.alone
	}
	for location, other := range t.tables {
		switch {
		case location == target.Location, !other.changed():
		case joins && !other.alone:
		case hidden && target.Empty:
		case other.hidden && len(other.files) == 0 && other.tail.rows == nil:
		default:
			return other
		}
	}
	return nil
}

func (w *Write) newWriter(ctx context.Context) *delta.Writer {
	return w.keep(&w.writers, w.txn.logs.NewWriter(ctx, w.Snapshot))
}

// NewRewriter returns a writer of files for Snapshot, for rows that may have been in the table before. If
// Snapshot.TracksRows, batches end with two more BIGINT columns: the id and the commit version to keep, or
// NULL for new ones. Workers may call it, NewChangeWriter and NewAppender at the same time.
func (w *Write) NewRewriter(ctx context.Context) *delta.Writer {
	return w.keep(&w.writers, w.txn.logs.NewRewriter(ctx, w.Snapshot))
}

// NewChangeWriter returns a writer of rows for the change feed, which have the table's columns and
// then _change_type. A statement that writes any of its changes there must write them all.
func (w *Write) NewChangeWriter(ctx context.Context) *delta.Writer {
	return w.keep(&w.changeWriters, w.txn.logs.NewChangeWriter(ctx, w.Snapshot))
}

func (w *Write) keep(writers *[]*delta.Writer, writer *delta.Writer) *delta.Writer {
	w.mu.Lock()
	defer w.mu.Unlock()
	*writers = append(*writers, writer)
	return writer
}

// Adopt adds data files that another engine wrote for Snapshot, and which are durable.
func (w *Write) Adopt(files []delta.AddFile) { w.adopted = append(w.adopted, files...) }

// Files lists the data files that were adopted, or that the closed writers have made.
func (w *Write) Files() []delta.AddFile { return append(filesOf(w.writers), w.adopted...) }

// ChangeFiles lists the change files that the closed writers have made.
func (w *Write) ChangeFiles() []delta.AddFile { return filesOf(w.changeWriters) }

func filesOf(writers []*delta.Writer) (files []delta.AddFile) {
	for _, writer := range writers {
		files = append(files, writer.Files()...)
	}
	return files
}

// Remove removes whole files, given by their numbers in the snapshot that the write began with.
func (w *Write) Remove(files []int) error {
	numbers := make([]int, len(files))
	for i, file := range files {
		if numbers[i] = w.Snapshot.FileNumber(w.start, file); numbers[i] < 0 {
			return changedTwice(w.start, file)
		}
	}
	remove := w.Snapshot.Remove
	if w.Rearranges {
		remove = w.Snapshot.Displace
	}
	next, err := remove(numbers)
	if err == nil {
		w.Snapshot = next
	}
	return err
}

// DeleteRows marks rows in deletion vectors, and removes the files that have no row left. The keys
// are file numbers in the snapshot that the write began with, and the values are row indexes.
func (w *Write) DeleteRows(ctx context.Context, rows map[int]*roaring64.Bitmap) error {
	renumbered := make(map[int]*roaring64.Bitmap, len(rows))
	for file, indexes := range rows {
		number := w.Snapshot.FileNumber(w.start, file)
		if number < 0 {
			return changedTwice(w.start, file)
		}
		renumbered[number] = indexes
	}
	next, vectors, err := w.txn.logs.DeleteRows(ctx, w.Snapshot, renumbered)
	if w.owned = append(w.owned, vectors...); err == nil {
		w.Snapshot = next
	}
	return err
}

func changedTwice(s *delta.Snapshot, file int) error {
	return sqlerr.Internal("One statement changed the file %s twice.", s.File(file).Path)
}

// Reads narrows what the statement has read of its target, subqueries included, from all of it to some
// files of the snapshot that the write began with, and to the files that others add for which
// mayMatch is true. That runs at commit, when the statement's context may have ended; an error
// counts as true. Several calls add up.
func (w *Write) Reads(files []int, mayMatch func(added *delta.Snapshot) (bool, error)) {
	w.reads = append(w.reads, delta.Read{Files: files, MayMatch: mayMatch})
}

// Stage adds Snapshot, with the files of the closed writers, to the transaction.
func (w *Write) Stage(operation delta.Operation) {
	files, step := w.Files(), delta.Step{Changes: w.ChangeFiles(), Rearranges: w.Rearranges, Reads: w.reads}
	for i := range files {
		files[i].ClusteringProvider = w.ClusteringProvider
	}
	written := slices.Concat(files, step.Changes, w.owned)
	w.writers, w.changeWriters, w.owned, w.adopted = nil, nil, nil, nil

	t, location := w.txn, w.Snapshot.Location()
	tab := t.tables[location]
	if tab == nil {
		tab = &table{hidden: w.hidden}
		t.tables[location] = tab
	}
	if w.target.managed() {
		tab.name = w.target.Entry.Name.Dotted()
	}
	tab.snapshot = w.Snapshot.Append(files).Conclude(w.start, step)
	tab.alone = tab.alone || !w.target.managed() && !tab.hidden
	tab.files = append(tab.files, written...)
	for _, a := range w.appenders {
		for _, b := range a.held {
			tab.addToTail(b)
		}
	}
	t.countTails()
	tab.addSequels(w.sequels)
	tab.operation = mainOperation(tab.operation, operation)
	narrowed := w.reads != nil || w.Rearranges
	if s := t.seen[location]; s != nil && s.read && !narrowed || tab.read && t.modes.Isolation == Serializable {
		tab.dependent = true
	}
	// Past a blind append, following others' commits could show rows twice, as after their OPTIMIZE.
	tab.pinned = tab.pinned || tab.dependent || !tab.snapshot.OnlyAppends()
	delete(t.seen, location)
}

// Abort deletes the files of a write that was not staged. After Stage it does nothing.
func (w *Write) Abort() {
	for _, writer := range slices.Concat(w.writers, w.changeWriters) {
		writer.Abort()
	}
	w.txn.logs.Discard(context.Background(), w.start.Location(), slices.Concat(w.owned, w.adopted))
	w.writers, w.changeWriters, w.owned, w.adopted = nil, nil, nil, nil
}

// mainOperation picks the name under which several statements enter the history as one commit. A
// plain write does not hide a CREATE before it, nor an append an overwrite.
func mainOperation(earlier, later delta.Operation) delta.Operation {
	if earlier.Name != "" && later.Name == "WRITE" && (earlier.Name != "WRITE" || later.Parameters["mode"] == "Append") {
		earlier.UserMetadata = later.UserMetadata
		return earlier
	}
	return later
}

// Own makes files that no writer made part of the write, so that they are deleted unless it commits.
func (w *Write) Own(files []delta.AddFile) { w.owned = append(w.owned, files...) }

// MarkUnfinished comes before the first file of a write that may make an external table, so that a crash does
// not leave the location looking occupied.
func (w *Write) MarkUnfinished(ctx context.Context) error {
	if w.target.managed() || w.start.Metadata() != nil {
		return nil
	}
	logs, location := w.txn.logs, w.start.Location()
	marker, err := logs.MarkUnfinished(ctx, location)
	w.Own([]delta.AddFile{marker})
	w.AfterCommit(marker.Path, func() { logs.Discard(context.Background(), location, []delta.AddFile{marker}) })
	return err
}
