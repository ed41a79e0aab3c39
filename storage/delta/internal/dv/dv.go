// Package dv reads and writes the encodings of deletion vectors.
package dv

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/deltasql/deltasql/storage/object"
)

const (
	portableMagic = 1681511377
	// nativeMagic marks the layout of early writers, whose buckets have sizes instead of keys.
	nativeMagic = 1681511376
	fileVersion = 1
	// A bucket has at least a key and the header of a 32-bit bitmap.
	minBucketBytes = 12
	uuidChars      = 20
	// Up to this size, memory is taken for a remote vector on the log's word, which spares a request.
	maxUncheckedBytes = 4 << 20
)

var errCutShort = errors.New("it is cut short")

// RelativePath turns a prefix and an encoded UUID into a path inside the table.
func RelativePath(text string) (string, error) {
	if len(text) < uuidChars {
		return "", fmt.Errorf("%q is too short to name a file", text)
	}
	prefix := text[:len(text)-uuidChars]
	id, err := decodeZ85(text[len(prefix):])
	if err != nil {
		return "", err
	}
	if prefix != "" {
		prefix += "/"
	}
	return prefix + fileName(uuid.UUID(id)), nil
}

// Read returns the vector of a given size that lies at an offset in a file.
func Read(ctx context.Context, store object.Store, path string, offset, size int64) (*roaring64.Bitmap, error) {
	// A descriptor without an offset means the first vector, which follows the version.
	if offset = max(offset, 1); size < 0 {
		return nil, errCutShort
	}
	if !object.IsURL(path) || size > maxUncheckedBytes {
		info, err := store.Stat(ctx, path)
		if err != nil {
			return nil, err
		}
		if offset > info.Size || size > info.Size-offset-8 {
			return nil, errCutShort
		}
	}
	file, err := object.Open(ctx, store, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	version, framed := make([]byte, 1), make([]byte, size+8)
	if n, err := file.ReadAt(version, 0); n == 0 {
		return nil, shortRead(err)
	}
	if n, err := file.ReadAt(framed, offset); n < len(framed) {
		return nil, shortRead(err)
	}
	data := framed[4 : 4+size]
	switch stored := int64(binary.BigEndian.Uint32(framed)); {
	case version[0] != fileVersion:
		return nil, fmt.Errorf("its format has the unknown version %d", version[0])
	case stored != size:
		return nil, fmt.Errorf("it has %d bytes where the log says %d", stored, size)
	case crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(framed[4+size:]):
		return nil, errors.New("its checksum is wrong")
	}
	return decode(data)
}

func shortRead(err error) error {
	if err == io.EOF { //nolint:errorlint // a failure can wrap it
		return errCutShort
	}
	return err
}

// ParseInline returns a vector of a given size that is stored in the log.
func ParseInline(text string, size int64) (*roaring64.Bitmap, error) {
	data, err := decodeZ85(text)
	if err != nil {
		return nil, err
	}
	if size < 0 || size > int64(len(data)) {
		return nil, errCutShort
	}
	return decode(data[:size])
}

// FormatInline is the reverse of ParseInline.
func FormatInline(rows *roaring64.Bitmap) (text string, size int64) {
	data := encode(rows)
	return encodeZ85(data), int64(len(data))
}

func decode(data []byte) (rows *roaring64.Bitmap, err error) {
	if len(data) < 8 {
		return nil, errCutShort
	}
	switch {
	case binary.LittleEndian.Uint32(data) == portableMagic:
		data = data[4:]
	case binary.LittleEndian.Uint32(data) == nativeMagic:
		data = nativeToPortable(data[4:], binary.LittleEndian)
	case binary.BigEndian.Uint32(data) == nativeMagic:
		data = nativeToPortable(data[4:], binary.BigEndian)
	default:
		return nil, errors.New("it does not begin as a deletion vector does")
	}
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > uint64(len(data)/minBucketBytes) {
		return nil, errCutShort
	}
	rows = roaring64.New()
	if _, err = rows.ReadFrom(bytes.NewReader(data)); err == nil {
		err = rows.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("its bitmap is malformed (%w)", err)
	}
	return rows, nil
}

// nativeToPortable returns nil if data is cut short.
func nativeToPortable(data []byte, order binary.ByteOrder) []byte {
	buckets := order.Uint32(data)
	out := binary.LittleEndian.AppendUint64(nil, uint64(buckets))
	data = data[4:]
	for key := range buckets {
		if len(data) < 4 || int64(order.Uint32(data)) > int64(len(data)-4) {
			return nil
		}
		end := 4 + int(order.Uint32(data))
		out, data = append(binary.LittleEndian.AppendUint32(out, key), data[4:end]...), data[end:]
	}
	return out
}
