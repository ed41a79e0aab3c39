package text

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/object"
)

const (
	// maxWindowBytes is the most history that zstd's own tool decodes without being asked to.
	maxWindowBytes  = 128 << 20
	compressedReads = 32 << 10
	peekBytes       = 512
)

var codecByExtension = map[string]struct{}{".gz": {}, ".gzip": {}, ".zst": {}, ".zstd": {}, ".bz2": {}}

// bzip2Starts are what follows the header: a block, or the end of a stream that has none.
var bzip2Starts = []string{"1AY&SY", "\x17rE8P\x90"}

var errShrunk = errors.New("it is shorter than when it was listed")

// stored reads a file up to the size that it was listed with.
type stored struct {
	object.Reader
	at, size int64
}

func (s *stored) Read(p []byte) (int, error) {
	if s.at == s.size {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), s.size-s.at)]
	n, err := s.ReadAt(p, s.at)
	if s.at += int64(n); n == len(p) {
		return n, nil
	} else if err == io.EOF { //nolint:errorlint // a failure can wrap it
		return n, errShrunk
	}
	return n, err
}

// input is the bytes of a file, decompressed.
type input struct {
	io.Reader
	path       string
	stored     stored
	compressed bool
	// head is the first bytes. It is valid until the first Read.
	head []byte
	// window is the memory that decompression holds.
	window     int
	closeCodec func()
}

func openInput(ctx context.Context, store object.Store, file listing.File) (*input, error) {
	if file.Size == 0 {
		// A named pipe has no size either, and to open one would block.
		return &input{Reader: bytes.NewReader(nil), path: file.Path}, object.Check(ctx, file.Path, object.Read)
	}
	source, err := object.Open(ctx, store, file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "FAILED_READ_FILE.FILE_NOT_EXIST", "The file %s no longer exists.", file.Path)
	} else if err != nil {
		return nil, err
	}
	in := &input{path: file.Path, stored: stored{Reader: object.Sequential(source, file.Path, file.Size), size: file.Size}}
	if err = in.peek(&in.stored); err == nil {
		err = in.decompress()
	}
	if err != nil {
		in.close()
		return nil, in.explain(err)
	}
	return in, nil
}

func (in *input) peek(r io.Reader) (err error) {
	buffered := bufio.NewReaderSize(r, peekBytes)
	in.Reader = buffered
	if in.head, err = buffered.Peek(peekBytes); err == io.EOF { //nolint:errorlint // a failure can wrap it
		return nil
	}
	return err
}

// decompress goes by the first bytes, since downloads often keep or lose the suffix wrongly.
func (in *input) decompress() error {
	var header zstd.Header
	var codec io.Reader
	switch head := in.head; {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		reader, err := gzip.NewReader(bufio.NewReaderSize(in.Reader, compressedReads))
		if err != nil {
			return err
		}
		codec = reader
	case header.Decode(head) == nil:
		reader, err := zstd.NewReader(bufio.NewReaderSize(in.Reader, compressedReads),
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
		if err != nil {
			return err
		}
		codec, in.closeCodec = reader, reader.Close
		if in.window = int(min(header.WindowSize, maxWindowBytes)); header.SingleSegment {
			in.window = int(min(header.FrameContentSize, maxWindowBytes))
		}
	case len(head) > 10 && bytes.HasPrefix(head, []byte("BZh")) && slices.Contains(bzip2Starts, string(head[4:10])):
		const blockMemory = 4 << 20
		codec, in.window = bzip2.NewReader(bufio.NewReaderSize(in.Reader, compressedReads)), blockMemory
	default:
		return nil
	}
	in.compressed = true
	return in.peek(codec)
}

func (in *input) explain(err error) error {
	var ours *sqlerr.Error
	switch {
	case errors.As(err, &ours), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return sqlerr.New(sqlerr.DamagedData, "FAILED_READ_FILE.NO_HINT", "Cannot read %s: the compressed data is cut short.", in.path)
	}
	return sqlerr.New(sqlerr.DamagedData, "FAILED_READ_FILE.NO_HINT", "Cannot read %s: %v.", in.path, err)
}

func (in *input) close() {
	if in.closeCodec != nil {
		in.closeCodec()
	}
	if in.stored.Reader != nil {
		_ = in.stored.Close() // nothing was written
	}
}

// fill appends to text until it has about size bytes, or r ends.
func fill(r io.Reader, text []byte, size int) (_ []byte, ended bool, err error) {
	const firstStep = 32 << 10
	for len(text) < size && err == nil {
		// Most files are far smaller than a chunk.
		if cap(text)-len(text) < utf8.UTFMax {
			text = slices.Grow(text, min(size-len(text), max(3*len(text), firstStep))+utf8.UTFMax)
		}
		var n int
		n, err = r.Read(text[len(text):min(cap(text), size+utf8.UTFMax)])
		text = text[:len(text)+n]
	}
	if err == io.EOF { //nolint:errorlint // a failure can wrap it
		return text, true, nil
	}
	return text, false, err
}
