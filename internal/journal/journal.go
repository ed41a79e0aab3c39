// Package journal is a local file of lines that is appended to without a sync, and now and then replaced by a
// shorter one. So the end of the process loses nothing, and that of the machine at most the last lines.
package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
)

// header is the first line.
type header struct {
	Version int `json:"version"`
}

// TooNew is the error for a file of a later format.
type TooNew struct{ Version int }

func (e TooNew) Error() string { return fmt.Sprintf("the file has format %d", e.Version) }

// File is an open journal. It is safe for concurrent use, and tells of faults in writing only in the server's log.
type File struct {
	path, subject string
	header        []byte
	logger        *slog.Logger
	// opened is the size that Open found.
	opened    int64
	compactor sync.WaitGroup

	mu              sync.Mutex
	file            *os.File
	size            int
	complained      bool
	compacting      bool
	sinceCompacting []byte
}

// Open opens the file at path, or starts one of that version. It reads only the header. The subject is for the log.
func Open(path string, version int, subject string, logger *slog.Logger) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	text, _ := json.Marshal(header{version})
	f := &File{path: path, subject: subject, header: append(text, '\n'), logger: logger, file: file}
	if err := f.resume(version); err != nil {
		_ = file.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) resume(version int) error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if f.opened, f.size = info.Size(), int(info.Size()); f.size == 0 {
		f.append(f.header)
		return nil
	}
	var h header
	if json.NewDecoder(io.NewSectionReader(f.file, 0, f.opened)).Decode(&h) == nil && h.Version > version {
		return TooNew(h)
	}
	var last [1]byte
	if _, err = f.file.ReadAt(last[:], f.opened-1); err == nil && last[0] != '\n' {
		f.append([]byte{'\n'})
	}
	return err
}

// Replay visits the lines that Open found, of which a crash may have torn some. It must come before any Compact.
func (f *File) Replay(visit func(line []byte)) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	in := bufio.NewReader(io.LimitReader(file, f.opened))
	for first := true; err == nil; first = false {
		var line []byte
		if line, err = in.ReadBytes('\n'); !first && len(bytes.TrimSpace(line)) > 0 {
			visit(line)
		}
	}
	if err == io.EOF { //nolint:errorlint // a failure can wrap it
		return nil
	}
	return err
}

// Append adds whole lines.
func (f *File) Append(lines []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.append(lines)
}

func (f *File) append(text []byte) {
	if f.compacting {
		f.sinceCompacting = append(f.sinceCompacting, text...)
	}
	if f.complained && f.size == 0 {
		text = append(bytes.Clone(f.header), text...)
	} else if f.complained {
		text = append([]byte{'\n'}, text...) // the last line may be torn
	}
	n, err := f.file.Write(text)
	if f.size += n; err != nil && !f.complained {
		f.logger.Warn("cannot store "+f.subject, "error", err)
	}
	f.complained = err != nil
}

// Exceeds reports whether the file is larger than that, and is not being compacted.
func (f *File) Exceeds(bytes int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.compacting && f.size > bytes
}

// Compact replaces the file, in the background, with what write gives and what is appended from now on.
// It may only follow an Exceeds that was true.
func (f *File) Compact(write func(io.Writer)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.compacting = true
	f.compactor.Go(func() { f.compact(write) })
}

func (f *File) compact(write func(io.Writer)) {
	temporary := f.path + ".new"
	size, err := f.writeAnew(temporary, write)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		err = f.replaceWith(temporary)
	}
	if err != nil {
		f.logger.Warn("cannot compact "+f.subject, "error", err)
		_ = os.Remove(temporary)
	}
	// After a fault this puts off the next try until as much has been written again.
	late := f.sinceCompacting
	f.size, f.compacting, f.sinceCompacting = max(size, 1), false, nil
	if err == nil {
		f.append(late)
	}
}

func (f *File) writeAnew(path string, write func(io.Writer)) (size int, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriter(file)
	_, _ = out.Write(f.header) // Flush reports any fault
	write(out)
	err = out.Flush()
	end, _ := file.Seek(0, io.SeekCurrent)
	return int(end), errors.Join(err, file.Sync(), file.Close())
}

// replaceWith closes the file first, as Windows cannot replace one that is open.
func (f *File) replaceWith(path string) error {
	_ = f.file.Close()
	renameErr := os.Rename(path, f.path)
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		f.file = file
	}
	return errors.Join(renameErr, err)
}

// Wait returns once no compaction is under way.
func (f *File) Wait() { f.compactor.Wait() }

// Close waits for any compaction.
func (f *File) Close() {
	f.Wait()
	_ = f.file.Close()
}
