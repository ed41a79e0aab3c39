package delta

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/object"
)

const (
	// Directories are for people; the log has the true values. These keep them within what file systems allow.
	maxDirNameBytes = 200
	maxDirPathBytes = 600

	uuidPattern = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`
)

// resolvePath turns a path in the log into one for the store.
func resolvePath(location, logged string) string {
	scheme, rest, found := strings.Cut(logged, ":/")
	switch {
	case !found || strings.ContainsAny(scheme, "/="):
		if logged = listing.Unescape(logged); path.IsAbs(logged) {
			bucket, _ := object.SplitURL(location)
			return object.Clean(bucket + logged)
		}
		return location + "/" + logged
	case strings.EqualFold(scheme, "file"):
		local := path.Clean("/" + listing.Unescape(strings.TrimPrefix(rest, "/localhost/")))
		if hasDrive := strings.IndexByte(local, ':') == 2; hasDrive {
			return local[1:]
		}
		return local
	}
	return object.Normalize(scheme + "://" + listing.Unescape(strings.TrimPrefix(rest, "/")))
}

// isBorrowed reports whether a resolved path lies outside its table's directory.
func isBorrowed(location, file string) bool {
	rest, found := strings.CutPrefix(file, location)
	return !found || !strings.HasPrefix(rest, "/") || strings.Contains(rest, "/../")
}

// checkBorrowed asks the statement's guard about a file of the log, if it lies outside the table's directory.
func checkBorrowed(ctx context.Context, location, file string) error {
	if !isBorrowed(location, file) {
		return nil
	}
	return object.Check(ctx, file, object.Borrow)
}

// pathKey is the same for all spellings of one file's path. It is the path itself in the usual case.
func pathKey(location, logged string) string {
	if strings.IndexByte(logged, '%') < 0 && strings.IndexByte(logged, ':') < 0 && !path.IsAbs(logged) {
		return logged
	}
	return strings.TrimPrefix(resolvePath(location, logged), location+"/")
}

func escape(s string, needed func(byte) bool) string {
	out := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		if needed(c) {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// escapePath encodes a relative path for the log.
func escapePath(s string) string {
	return escape(s, func(c byte) bool {
		plain := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
		return !plain && strings.IndexByte("/=-_.~", c) < 0
	})
}

// escapeDirPart escapes what Hive does, and what Windows forbids besides.
func escapeDirPart(s string) string {
	return escape(s, func(c byte) bool { return c < ' ' || c == 0x7f || strings.IndexByte(`"#%'*/:=?\{[]^<>|`, c) >= 0 })
}

// appendPartitionDir adds a level to dir, which is empty or ends in a slash.
func appendPartitionDir(dir, column, value string) string {
	name := partitionLevel(column, value)
	if len(name) > maxDirNameBytes {
		end := maxDirNameBytes
		for !utf8.RuneStart(name[end]) || strings.Contains(name[end-2:end], "%") {
			end--
		}
		name = name[:end]
	}
	// Windows and Azure drop these from a name's end. VACUUM would then list files that the log seems not to have.
	if last := len(name) - 1; name[last] == '.' || name[last] == ' ' {
		name = fmt.Sprintf("%s%%%02X", name[:last], name[last])
	}
	if len(dir)+len(name) > maxDirPathBytes {
		return dir
	}
	return dir + name + "/"
}

// PartitionName spells a partition as Hive does, a=1/b=x, from its values as text with "" for NULL.
func PartitionName(columns, values []string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = partitionLevel(column, values[i])
	}
	return strings.Join(parts, "/")
}

func partitionLevel(column, value string) string {
	return escapeDirPart(column) + "=" + escapeDirPart(cmp.Or(value, listing.NullPartition))
}
