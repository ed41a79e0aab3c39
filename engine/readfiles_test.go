package engine

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestLargeTextFiles reads files of several chunks, whose records span lines, on several workers.
func TestLargeTextFiles(t *testing.T) {
	const rows = 40_000
	dir, filler := filepath.ToSlash(t.TempDir()), strings.Repeat("x", 80)
	csv, json := bytes.NewBufferString("id,note\r\n"), bytes.NewBufferString("[")
	for id := range rows {
		fmt.Fprintf(csv, "%d,\"%d\n\"\"%s\"\r\n", id, id, filler)
		fmt.Fprintf(json, "{\"id\": %d,\n\"note\": \"%d\\n\\\"%s\"},\n", id, id, filler)
	}
	var zipped bytes.Buffer
	w, err := gzip.NewWriterLevel(&zipped, gzip.HuffmanOnly)
	check(t, err)
	_, err = w.Write(csv.Bytes())
	check(t, err)
	check(t, w.Close())
	c := connect(t, open(t, t.TempDir()))
	for name, content := range map[string]string{"a.csv": csv.String(), "a.csv.gz": zipped.String(), "a.json": json.String() + "]"} {
		check(t, os.WriteFile(dir+"/"+name, []byte(content), 0o600))
		from := " FROM read_files('" + dir + "/" + name + "', schema => 'id INT, note STRING')"
		c.want("SELECT count(DISTINCT id) || ' ' || count(*)"+from+" WHERE note = id || chr(10) || '\"' || repeat('x', 80)", fmt.Sprint(rows, rows, " SELECT 1"))
		c.want("SELECT id"+from+" LIMIT 1 OFFSET 25000", "25000 SELECT 1")
	}

	check(t, os.WriteFile(dir+"/late.csv", append(csv.Bytes(), "oops,y\r\n"...), 0o600))
	c.run("CREATE TABLE t (id INT, note STRING)")
	_, err = c.try("INSERT INTO t SELECT * FROM read_files('" + dir + "/late.csv', schemaHints => 'id INT')")
	if want := fmt.Sprintf("late.csv, line %d, column 1 (`id`)", 2*rows+2); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	c.want("SELECT count(*) FROM t", "0 SELECT 1")
}

func TestAStreamSaysOnceHowItReadsItsFiles(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	check(t, os.WriteFile(dir+"/a.csv", []byte("a;b\n1;2,5\n"), 0o666))
	c := connect(t, open(t, t.TempDir()))
	for i, options := range []string{"", ", schema => 'a INT, b DOUBLE'", ", schema => 'a INT, b DOUBLE', schemaEvolutionMode => 'failOnNewColumns'"} {
		c.notices = nil
		_, err := c.try(fmt.Sprintf("CREATE STREAMING TABLE s%d AS SELECT * FROM STREAM read_files('%s'%s)", i, dir, options))
		if err != nil || len(c.notices) != 1 || !strings.Contains(c.notices[0], "decimal commas") {
			t.Errorf("with %q: notices %q, error %v", options, c.notices, err)
		}
	}
}
