package delta

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/types"
)

const (
	// progressDir starts with an underscore, so that readers and other engines' VACUUM pass over it.
	progressDir    = "_deltasql/progress"
	progressSuffix = ".progress"
	progressFormat = 1
)

// progressHeader is a file's first line. Each record after it is the number of the file that first
// held it and its length, as unsigned varints, and then its bytes.
type progressHeader struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	// Parent is the file whose records come before these, or noProgress.
	Parent int64  `json:"parent"`
	CRC32  uint32 `json:"crc32"`
	// Files are those of a side table, in the same directory.
	Files []string `json:"files,omitempty"`
}

// progressFile is a path from the table's directory. A key may be any text, so only its hash is part of it.
func progressFile(key string, number int64) string {
	hash := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%s/%x-%020d%s", progressDir, hash[:8], number, progressSuffix)
}

func appendProgressRecord(body []byte, number int64, record []byte) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(body, uint64(number)), uint64(len(record))), record...)
}

// cutProgressRecord returns noProgress and no rest if body does not start with a whole record.
func cutProgressRecord(body []byte) (number int64, record, rest []byte) {
	first, n := binary.Uvarint(body)
	if n <= 0 {
		return noProgress, nil, nil
	}
	size, m := binary.Uvarint(body[n:])
	if m <= 0 || size > uint64(len(body)-n-m) {
		return noProgress, nil, nil
	}
	body = body[n+m:]
	return int64(first), body[:size:size], body[size:]
}

func encodeProgressFile(header progressHeader, body []byte) []byte {
	header.Version, header.CRC32 = progressFormat, crc32.ChecksumIEEE(body)
	line, _ := json.Marshal(header)
	return append(append(line, '\n'), body...)
}

func readProgressFile(ctx context.Context, store object.Store, location, key string, number int64) (progressHeader, []byte, error) {
	file := location + "/" + progressFile(key, number)
	data, err := store.Get(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return progressHeader{}, nil, sqlerr.New(sqlerr.UndefinedFile, "PROGRESS_NOT_FOUND",
			"The progress %s of the table at %s is in a file that is missing, perhaps because VACUUM removed it: %w.", types.Quote(key), location, err)
	} else if err != nil {
		return progressHeader{}, nil, err
	}
	line, body, _ := bytes.Cut(data, []byte("\n"))
	header, err := parseProgressHeader(line, file, number)
	if err == nil && header.CRC32 != crc32.ChecksumIEEE(body) {
		err = damagedProgress(file)
	}
	return header, body, err
}

// readProgressHeader reads no more of a file than its header.
func readProgressHeader(ctx context.Context, store object.Store, file string, number int64) (progressHeader, error) {
	in, err := store.Open(ctx, file)
	if err != nil {
		return progressHeader{}, err
	}
	defer in.Close()
	line, err := bufio.NewReader(io.NewSectionReader(in, 0, math.MaxInt64)).ReadBytes('\n')
	if err != nil && err != io.EOF { //nolint:errorlint // a failure can wrap it
		return progressHeader{}, err
	}
	return parseProgressHeader(line, file, number)
}

func parseProgressHeader(line []byte, file string, number int64) (header progressHeader, err error) {
	switch err := json.Unmarshal(line, &header); {
	case header.Version > progressFormat:
		return header, sqlerr.New(sqlerr.FeatureNotSupported, "PROGRESS_TOO_NEW",
			"The progress file %s has format %d, and this server reads up to %d.", file, header.Version, progressFormat).WithHint("Use a newer release.")
	case err != nil, header.Version < 1, header.Parent < 0, header.Parent >= number:
		return header, damagedProgress(file)
	}
	return header, nil
}

func damagedProgress(file string) error {
	return sqlerr.New(sqlerr.DamagedData, "PROGRESS_DAMAGED", "The progress file %s is damaged.", file)
}
