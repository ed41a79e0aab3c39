package command

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// copyFromFile is COPY FROM STDIN with a file of the server's in the client's place.
func (e *Env) copyFromFile(ctx context.Context, s *ast.Copy, codec CopyCodec) (int64, error) {
	location, err := resolve.Location(*s.File)
	if err == nil {
		err = e.RequireFiles(ctx, location)
	}
	if err != nil {
		return 0, err
	}
	info, err := e.Files.Stat(ctx, location)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, sqlerr.New(sqlerr.UndefinedFile, "PATH_NOT_FOUND", "The server has no file %s.", location).
			WithHint(`For a file of the client's, use COPY FROM STDIN, as psql's \copy does.`)
	case err != nil:
		return 0, err
	case info.IsDir:
		return 0, sqlerr.New(sqlerr.WrongObjectType, "COPY_FROM_DIRECTORY", "%s is a directory, and COPY FROM reads one file.", location).
			WithHint("COPY INTO loads a directory.")
	}
	file, err := e.Files.Open(ctx, location)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	in, err := plainText(io.NewSectionReader(object.Sequential(file, location, info.Size), 0, info.Size), location)
	if err != nil {
		return 0, err
	}
	return e.copyFeed(ctx, s, codec.Decoder(in))
}

// plainText takes any compression and byte order mark off a file.
func plainText(in io.Reader, name string) (_ io.Reader, err error) {
	startsWith := func(r *bufio.Reader, mark string) bool {
		start, _ := r.Peek(len(mark)) // a fault comes again with the first read
		return bytes.Equal(start, []byte(mark))
	}
	raw := bufio.NewReader(in)
	switch in = raw; {
	case startsWith(raw, "\x1f\x8b"):
		in, err = gzip.NewReader(raw)
	case startsWith(raw, "\x28\xb5\x2f\xfd"):
		in, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1))
	}
	if err != nil {
		return nil, unreadableFile(name, err)
	}
	const byteOrderMark = "\uFEFF"
	text := bufio.NewReader(&namedReader{in: in, name: name})
	if startsWith(text, byteOrderMark) {
		_, err = text.Discard(len(byteOrderMark))
	}
	return text, err
}

// namedReader says in which file a fault lies, and keeps one that is cut short from passing for whole.
type namedReader struct {
	in   io.Reader
	name string
	err  error
}

func (r *namedReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		if n, r.err = r.in.Read(p); r.err != nil && r.err != io.EOF { //nolint:errorlint // readers return it as it is
			r.err = unreadableFile(r.name, r.err)
		}
	}
	return n, r.err
}

func unreadableFile(name string, cause error) error {
	return sqlerr.New(sqlerr.IOError, "FAILED_READ_FILE.NO_HINT", "The file %s cannot be read: %s.", name, cause.Error())
}
