package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deltasql/deltasql/storage/object"
)

// hangingUp fails to read deletion vectors with the error that HTTP gives for a dropped connection.
type hangingUp struct {
	object.Store
	on atomic.Bool
}

func (s *hangingUp) Open(ctx context.Context, path string) (object.Reader, error) {
	if s.on.Load() && strings.HasSuffix(path, ".bin") {
		return nil, fmt.Errorf("GET %s: %w", path, io.EOF)
	}
	return s.Store.Open(ctx, path)
}

func TestADroppedConnectionIsNotTheEndOfTheRows(t *testing.T) {
	dir, files := t.TempDir(), &hangingUp{Store: object.Local()}
	first := open(t, dir)
	c := connect(t, first)
	c.want("CREATE TABLE t TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT id FROM range(10); DELETE FROM t WHERE id < 3; INSERT INTO t VALUES (10)", "INSERT 0 1")
	c.Close()
	check(t, first.Close())

	e, err := Open(Config{DataDir: dir, Files: files})
	check(t, err)
	t.Cleanup(func() { _ = e.Close() })
	c = connect(t, e)
	files.on.Store(true)
	for _, sql := range []string{"SELECT * FROM t LIMIT 20", "DECLARE total = (SELECT sum(id) FROM t)", "ALTER TABLE t ADD CONSTRAINT small CHECK (id < 5)", "OPTIMIZE t ZORDER BY (id)", "OPTIMIZE t"} {
		if _, err := c.try(sql); err == nil {
			t.Errorf("%s succeeded", sql)
		}
	}
	files.on.Store(false)
	c.want("SELECT sum(id) FROM t", "52 SELECT 1")
}

func TestAnUnreadableTableHidesNoOther(t *testing.T) {
	c, dir := connect(t, open(t, t.TempDir())), filepath.ToSlash(t.TempDir())+"/gone"
	c.runAll("CREATE TABLE gone LOCATION '"+dir+"' AS SELECT 1 AS x", "CREATE TABLE kept AS SELECT 1 AS x")
	check(t, os.RemoveAll(dir))
	c.want("SELECT count(*), count_if(information LIKE '%x: int%') FROM (SHOW TABLE EXTENDED LIKE '*')", "2 1 SELECT 1")
}
