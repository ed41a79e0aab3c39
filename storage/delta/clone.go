package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/vector"
)

const copyChunkBytes = 8 << 20

// Clone makes one table a copy of another. Each of the source's files is first given to Link or to
// Copy, from any goroutine, and then Stage is called.
type Clone struct {
	logs           *Logs
	target, source *Snapshot
	// changes has, for each of the source's files, what is different in the clone's add action.
	changes []map[int][]byte
	copies  []AddFile
	vectors []AddFile
}

// NewClone begins a clone. The target may be absent.
func (l *Logs) NewClone(target, source *Snapshot) *Clone {
	n := source.NumFiles()
	return &Clone{logs: l, target: target, source: source, changes: make([]map[int][]byte, n), copies: make([]AddFile, n)}
}

func fileURI(file string) []byte {
	if bucket, key := object.SplitURL(file); bucket != "" {
		return jsonscan.AppendQuoted(nil, bucket+escapePath(key))
	}
	// The colon of a Windows drive is safe in a URI's path, and other readers expect it as it is.
	escaped := strings.Replace(escapePath(strings.TrimPrefix(file, "/")), "%3A/", ":/", 1)
	return jsonscan.AppendQuoted(nil, "file:///"+escaped)
}

// Link lets the clone use a file where it lies.
func (c *Clone) Link(ctx context.Context, file int) error {
	if err := c.logs.CheckPresent(ctx, c.source, file); err != nil {
		return err
	}
	c.changes[file] = map[int][]byte{pathField: fileURI(c.source.File(file).Path)}
	seg, row := c.source.files.at(file)
	vectors, err := seg.vectorPath(row)
	if vectors != "" {
		d, offset := seg.descriptor(row), "null"
		if !d[offsetField].IsNull(row) {
			offset = strconv.FormatInt(d[offsetField].Int(row), 10)
		}
		c.changes[file][vectorField] = fmt.Appendf(nil, `{"storageType":"p","pathOrInlineDv":%s,"offset":%s,"sizeInBytes":%d,"cardinality":%d}`,
			fileURI(vectors), offset, d[vectorSizeField].Int(row), seg.deleted(row))
	}
	return err
}

var uniqueName = regexp.MustCompile(uuidPattern)

// Copy gives the clone a file of its own, unless it has that file from an earlier clone.
func (c *Clone) Copy(ctx context.Context, file int) error {
	if err := c.logs.CheckPresent(ctx, c.source, file); err != nil {
		return err
	}
	f := c.source.File(file)
	relative, inside := path.Base(f.Path), object.Within(object.Clean(f.Path), c.source.location)
	if inside {
		relative = strings.TrimPrefix(object.Clean(f.Path), c.source.location+"/")
	}
	info, err := c.logs.store.Stat(ctx, c.target.location+"/"+relative)
	// Some writers give the files of all partitions one name, so only the whole path tells them apart.
	taken, unique := !errors.Is(err, fs.ErrNotExist), inside && uniqueName.MatchString(path.Base(relative))
	if taken && err != nil {
		return err
	}
	if !taken || !unique || info.Size != f.Size || !c.target.files.has(fileKey{relative, anyVector}) {
		// A name is not used twice: it could mean two files, and VACUUM takes a removed one for garbage.
		if taken || !unique || c.target.tombstones.has(fileKey{relative, anyVector}) {
			relative = path.Join(path.Dir(relative), "part-00000-"+uuid.NewString()+"-c000.parquet")
		}
		if info, err = copyFile(ctx, c.logs.store, f, c.target.location+"/"+relative); err != nil {
			return fmt.Errorf("copying the data file %s: %w", f.Path, err)
		}
		c.copies[file] = AddFile{Path: escapePath(relative), Size: f.Size}
	}
	c.changes[file] = map[int][]byte{
		pathField: jsonscan.AppendQuoted(nil, escapePath(relative)), timeField: strconv.AppendInt(nil, info.ModTime.UnixMilli(), 10),
	}
	return nil
}

func copyFile(ctx context.Context, store object.Store, from File, to string) (object.Info, error) {
	in, err := store.Open(ctx, from.Path)
	if err != nil {
		return object.Info{}, err
	}
	defer in.Close()
	out, err := store.Create(ctx, to)
	if err != nil {
		return object.Info{}, err
	}
	buffer := make([]byte, max(1, min(from.Size, copyChunkBytes)))
	for at := int64(0); at < from.Size; at += copyChunkBytes {
		chunk := buffer[:min(from.Size-at, copyChunkBytes)]
		if _, err = io.ReadFull(io.NewSectionReader(in, at, int64(len(chunk))), chunk); err == nil {
			_, err = out.Write(chunk)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			out.Abort()
			return object.Info{}, err
		}
	}
	return out.Commit()
}

// Copied lists the data files that Copy made.
func (c *Clone) Copied() []AddFile {
	return slices.DeleteFunc(slices.Clone(c.copies), func(f AddFile) bool { return f.Path == "" })
}

// Written lists all that was made, for Discard if it is never committed.
func (c *Clone) Written() []AddFile { return append(c.Copied(), c.vectors...) }

// Stage returns the target with the source's definition and files, and these properties on top.
func (c *Clone) Stage(ctx context.Context, properties map[string]string) (*Snapshot, error) {
	if err := c.copyVectors(ctx); err != nil {
		return nil, err
	}
	adds := vector.NewBuilder(nil, addType, len(c.changes))
	for file, changes := range c.changes {
		seg, row := c.source.files.at(file)
		copyAction(adds, seg, row, changes)
	}
	metadata := *c.source.metadata
	metadata.ID, metadata.Name, metadata.CreatedTime = uuid.NewString(), "", time.Now().UnixMilli()
	if old := c.target.metadata; old != nil {
		metadata.ID, metadata.CreatedTime = old.ID, old.CreatedTime
	}
	next, err := c.target.become(&metadata, c.source.protocol, fileSetOf(c.target.location, adds.Vector()))
	if err != nil {
		return nil, err
	}
	next.store = c.logs.store
	next = next.withoutDomains().withoutProgress()
	if paths := c.source.clusteringPaths(); paths != nil {
		next = next.withClustering(paths)
	}
	// Rewritten files hold ids that only the mark accounts for.
	if mark := c.source.domains[rowTrackingDomain]; highWaterMark(mark) > highWaterMark(next.domains[rowTrackingDomain]) {
		next = next.withDomain(mark, "domainMetadata")
	}
	if len(properties) == 0 {
		return next, nil
	}
	def := next.Definition()
	for key := range properties {
		delete(def.Properties, spelledAsIn(def.Properties, key))
	}
	maps.Copy(def.Properties, properties)
	return next.Alter(def)
}

// copyVectors writes the deletion vectors of the files that were not linked into files of the clone's own.
func (c *Clone) copyVectors(ctx context.Context) error {
	m := vectorWriter{store: c.logs.store, table: c.target}
	defer func() { c.vectors = m.written }()
	for file, changes := range c.changes {
		seg, row := c.source.files.at(file)
		if where, _ := seg.vectorPath(row); where == "" || changes[vectorField] != nil {
			continue
		}
		rows, err := seg.readVector(ctx, c.logs.store, row)
		if err != nil {
			return err
		}
		if changes[vectorField], err = m.add(ctx, rows); err != nil {
			return err
		}
	}
	return m.flush(ctx)
}
