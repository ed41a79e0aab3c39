package fuzz

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/fuzzcheck"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sqlerr"
)

// FuzzTable changes one file of a table and runs SQL on it. The parsers have quicker targets of their
// own; this one is for what parses well and is false, such as statistics that the rows contradict.
func FuzzTable(f *testing.F) {
	s := start(f)
	location := s.files + "/table"
	name := "delta.`" + location + "`"
	s.commit(f, fmt.Sprintf(`
		CREATE TABLE %[1]s (i INT NOT NULL DEFAULT 0, s VARCHAR(5), a ARRAY<DECIMAL(4,1)>, g BIGINT GENERATED ALWAYS AS (i + 1), p DATE) PARTITIONED BY (p)
		TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true, delta.enableRowTracking = true, delta.parquet.compression.codec = 'uncompressed');
		INSERT INTO %[1]s (i, s, a, p) SELECT id, 'x', array(1.5), DATE'2024-01-01' FROM range(4);
		DELETE FROM %[1]s WHERE i = 2`, name))
	// The fuzzer's processes each make the table, so a file is known by its place in this list.
	var paths []string
	var contents [][]byte
	for _, pattern := range []string{"_delta_log/*0.json", "_delta_log/*1.json", "_delta_log/*2.json", "p=*/*.parquet"} {
		matches, _ := filepath.Glob(filepath.Join(location, pattern))
		data, err := os.ReadFile(matches[0])
		testenv.Must(f, err)
		paths, contents = append(paths, matches[0]), append(contents, data)
	}
	// Checksums would refuse most changes before anything is believed.
	testenv.Must(f, filepath.WalkDir(location, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".crc") {
			return os.Remove(path)
		}
		return err
	}))
	queries := []string{
		"SELECT *, _metadata.row_id FROM $t WHERE i > 0 AND p < '2025-01-01' ORDER BY s",
		"SELECT count(*), min(i), max(p) FROM $t; SELECT i, s, count(DISTINCT g) FROM $t GROUP BY i, s",
		"SELECT * FROM $t x JOIN $t y USING (i) JOIN u USING (i) LIMIT 3",
		"DESCRIBE HISTORY $t; DESCRIBE DETAIL $t; DESCRIBE EXTENDED $t; VERIFY TABLE $t",
		"SELECT * FROM table_changes('$t', 0)",
		"UPDATE $t SET i = 7 WHERE i = 1; INSERT INTO $t (s) VALUES ('y'); SELECT * FROM $t",
	}
	for file := range paths {
		for query := range queries {
			f.Add(uint8(file), uint8(query), uint16(0), uint8(0), uint16(0), uint8(0))
			f.Add(uint8(file), uint8(query), uint16(7*query+3), uint8(1+query), uint16(0), uint8(0))
		}
	}
	tables := 0
	f.Fuzz(func(t *testing.T, file, query uint8, token uint16, choice uint8, at uint16, flip uint8) {
		path, original := paths[int(file)%len(paths)], contents[int(file)%len(paths)]
		data := fuzzcheck.WithoutPageChecksums(original)
		if found := jsonValue.FindAllIndex(data, -1); choice > 0 && strings.HasSuffix(path, ".json") {
			span := found[int(token)%len(found)]
			data = bytes.Join([][]byte{data[:span[0]+1], []byte(falsehoods[int(choice)%len(falsehoods)]), data[span[1]:]}, nil)
		}
		data[int(at)*31%len(data)] ^= flip
		t.Logf("%q", data)
		// A new name for the directory keeps cached snapshots and footers from answering.
		tables++
		moved := fmt.Sprint(location, tables)
		testenv.Must(t, os.WriteFile(path, data, 0o666))
		testenv.Must(t, os.Rename(location, moved))
		defer func() {
			testenv.Must(t, os.Rename(moved, location))
			testenv.Must(t, os.WriteFile(path, original, 0o666))
		}()
		defer fuzzcheck.Allocation(t, 0, 2*memoryLimit)()
		_, err := s.try(t, strings.ReplaceAll(queries[int(query)%len(queries)], "$t", "delta.`"+moved+"`"))
		if choice == 0 && flip == 0 && err != nil && sqlerr.From(err).State != sqlerr.QueryCanceled {
			t.Fatal(err)
		}
	})
}

var (
	jsonValue  = regexp.MustCompile(`:(-?\d+|true|false|"[^"\\{]*"|\\"[^"\\]*\\"|\{\}|\[[^\]{]*\])`)
	falsehoods = strings.Fields(`0 1 2 -1 2147483647 -2147483648 4000000000 9223372036854775807 -9223372036854775808 null true false {} [] ["a"] ["i","i"] ["i","s","a","g","p"]
		"" "0" "-1" "9223372036854775807" "name" "id" \"\" \"i\" \"void\" \"variant\" \"binary\" \"char(2000000000)\" \"double\" \"sum(i)\" \"g\"`)
)
