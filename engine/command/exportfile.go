package command

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/vector"
)

const exportBufferBytes = 256 << 10

// exportFile is a file that nobody sees until it is published.
type exportFile struct {
	exec.Writer
	name   string
	buffer *bufio.Writer
	// out is nil once it has ended.
	out object.Writer
}

func (x *export) create(ctx context.Context, store object.Store, name string, team *delta.Team) (*exportFile, error) {
	out, err := store.Replace(ctx, name)
	if err != nil {
		return nil, err
	}
	f := &exportFile{name: name, out: out, buffer: bufio.NewWriterSize(out, exportBufferBytes)}
	if f.Writer, err = x.encode(f.buffer, team); err != nil {
		out.Abort()
		return nil, err
	}
	return f, nil
}

func (f *exportFile) Close() error {
	err := f.Writer.Close()
	if err == nil {
		err = f.buffer.Flush()
	}
	f.Writer, f.buffer = nil, nil
	return err
}

// publish follows Close. A second call does nothing.
func (f *exportFile) publish() (err error) {
	if f.out != nil {
		_, err = f.out.Commit()
		f.out = nil
	}
	return err
}

// abort does nothing after publish.
func (f *exportFile) abort() {
	if f.out != nil {
		f.out.Abort()
		f.out = nil
	}
}

// writeInOrder is Runtime.Write for one writer, which gets the rows in the query's order.
func (e *Env) writeInOrder(ctx context.Context, query *plan.Query, w exec.Writer) (count int64, err error) {
	err = e.Runtime.Each(ctx, query, func(b *vector.Batch) error {
		count += int64(b.Len)
		return w.Write(b)
	})
	if err != nil {
		return 0, err
	}
	return count, w.Close()
}

// exportLocation returns the file or directory that a statement names, if it may be written over.
func (e *Env) exportLocation(ctx context.Context, given string, isDir bool) (string, error) {
	location, err := resolve.Location(given)
	if err != nil {
		return "", err
	}
	if err := e.Require(ctx, &resolve.Object{Location: location}, access.Modify); err != nil {
		return "", err
	}
	switch info, err := e.Files.Stat(ctx, location); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case isDir && !info.IsDir:
		return "", unsafeOverwrite("%s is a file, not a directory.", location)
	case !isDir && info.IsDir:
		return "", unsafeOverwrite("%s is a directory, and COPY writes one file.", location).WithHint("INSERT OVERWRITE DIRECTORY writes a directory.")
	}
	return location, e.checkOverwritable(ctx, location)
}

func unsafeOverwrite(format string, args ...any) *sqlerr.Error {
	return sqlerr.New("42902", "UNSUPPORTED_OVERWRITE.PATH", format, args...)
}

// checkOverwritable refuses a path that overlaps the server's own files or lies in a Delta table, by any link.
func (e *Env) checkOverwritable(ctx context.Context, location string) error {
	// Case is ignored, as some file systems do.
	folder := func(name string) string {
		return strings.ToLower(strings.TrimSuffix(object.WithoutLinks(name), "/")) + "/"
	}
	// A link at the end of the path is replaced where it is, and a directory is emptied where it leads.
	places := []string{location, object.WithoutLinks(location), object.Join(object.WithoutLinks(object.Dir(location)), path.Base(location))}
	for _, own := range e.Reserved {
		if own != "" && (strings.HasPrefix(folder(own), folder(location)) || strings.HasPrefix(folder(location), folder(own)) ||
			strings.HasPrefix(folder(object.Dir(location)), folder(own))) {
			return unsafeOverwrite("%s cannot be overwritten, because it overlaps the server's data directory, its warehouse or another of its own files.", location)
		}
	}
	// A table above the user's grant is a table all the same.
	ctx = object.WithGuard(ctx, nil)
	for _, at := range slices.Compact(places) {
		for previous := ""; at != previous; previous, at = at, object.Dir(at) {
			switch _, err := e.Files.Stat(ctx, object.Join(at, delta.LogDir)); {
			case err == nil || strings.EqualFold(path.Base(at), delta.LogDir):
				return unsafeOverwrite("%s cannot be overwritten, because it belongs to the Delta table at %s.", location, at)
			case object.IsURL(at) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
				return err // a request that failed does not show that there is no table
			}
		}
	}
	return nil
}
