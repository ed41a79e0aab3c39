package parquet

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// source opens a file when it is first read.
type source struct {
	ctx    context.Context
	file   *File
	reader object.Reader
}

func (s *source) readAt(p []byte, offset int64) (err error) {
	if err := s.ctx.Err(); err != nil {
		return sqlerr.From(err)
	}
	if s.reader == nil {
		reader, err := object.Open(s.ctx, s.file.store, s.file.path)
		if err != nil {
			return s.failed(err)
		}
		s.reader = reader
	}
	if n, err := s.reader.ReadAt(p, offset); n < len(p) {
		return s.failed(err)
	}
	return nil
}

func (s *source) failed(err error) error {
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // a failure can wrap it
		return errors.New("the file is shorter than it should be")
	case s.ctx.Err() != nil:
		return sqlerr.From(s.ctx.Err())
	case errors.Is(err, fs.ErrNotExist):
		return sqlerr.New(sqlerr.UndefinedFile, "FAILED_READ_FILE.FILE_NOT_EXIST", "The Parquet file %s does not exist (%w).", s.file.path, err)
	}
	return sqlerr.New(sqlerr.IOError, "FAILED_READ_FILE.NO_HINT", "The Parquet file %s cannot be read: %w.", s.file.path, err)
}

func (s *source) close() {
	if s.reader != nil {
		_ = s.reader.Close()
		s.reader = nil
	}
}
