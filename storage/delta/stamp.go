package delta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/deltasql/deltasql/storage/object"
)

// stamp identifies the last log file that a snapshot was built from. Size and time alone would miss
// a table recreated within one tick of the file system's clock, so it has the file's first bytes too,
// unless it has a tag.
type stamp struct {
	object.Info
	head []byte
}

const stampBytes = 512

// describes reports whether a file can be the stamped one, and whether a look inside would tell no more.
func (s stamp) describes(file object.Info, remote bool) (may, settled bool) {
	if s.Tag != "" && file.Tag != "" {
		return s.Name == file.Name && s.Tag == file.Tag, true
	}
	// An object store may give a time to the millisecond in one answer, and to the second in another.
	apart := s.ModTime.Sub(file.ModTime).Abs()
	return s.Name == file.Name && s.Size == file.Size && (apart == 0 || remote && apart < time.Second), s.head == nil
}

// listSince lists from a version on, and reports whether the log still has the stamped file.
func (l *tableLog) listSince(ctx context.Context, version int64, last stamp) (files *logFiles, continues bool, err error) {
	if version >= 0 && last.Name == commitName(version) && !l.remote() {
		if files, err = l.probe(ctx, version); err != nil {
			return nil, false, fmt.Errorf("looking for new commits of the table at %s: %w", l.location, err)
		}
	}
	if files == nil {
		if files, err = l.list(ctx, max(version, 0)); err != nil || version < 0 {
			return files, true, err
		}
	}
	now, ok := files.commits[version]
	if c := files.checkpointUpTo(version); !ok && c.version == version {
		now = c.parts[0]
	}
	if may, settled := last.describes(now, l.remote()); !may || settled {
		return files, may, nil
	}
	current, err := l.stampOf(ctx, object.Info{Name: now.Name})
	if errors.Is(err, fs.ErrNotExist) {
		return files, false, nil
	}
	return files, err == nil && bytes.Equal(current.head, last.head), err
}

func (l *tableLog) stampOf(ctx context.Context, file object.Info) (stamp, error) {
	if file.Tag != "" {
		return stamp{Info: file}, nil
	}
	r, err := l.store.Open(ctx, l.file(file.Name))
	if err != nil {
		return stamp{}, l.unreadable(file.Name, err)
	}
	defer r.Close()
	head := make([]byte, stampBytes)
	n, err := r.ReadAt(head, 0)
	if err != nil && err != io.EOF { //nolint:errorlint // a failure can wrap it
		return stamp{}, l.unreadable(file.Name, err)
	}
	return stamp{file, head[:n]}, nil
}
