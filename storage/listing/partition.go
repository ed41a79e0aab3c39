package listing

import (
	"path"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/storage/object"
)

// NullPartition stands for NULL in the name of a key=value directory.
const NullPartition = "__HIVE_DEFAULT_PARTITION__"

// Partition is a key=value directory, without its escapes.
type Partition struct {
	Key, Value string
	Null       bool
}

func isPartition(entry object.Info) bool { return entry.IsDir && strings.Index(entry.Name, "=") > 0 }

func (l *lister) partitions(relative string) (partitions []Partition) {
	for name := range strings.SplitSeq(path.Dir(relative), "/") {
		if key, value, ok := strings.Cut(name, "="); ok && key != "" && !l.NoPartitions {
			partitions = append(partitions, Partition{Key: Unescape(key), Value: Unescape(value), Null: value == NullPartition})
		}
	}
	return partitions
}

// Unescape decodes percent escapes once, and leaves a stray percent sign as it is, as Hive does.
func Unescape(s string) string {
	if strings.IndexByte(s, '%') < 0 {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) {
			if code, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}
