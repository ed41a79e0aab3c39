// Package randomdml checks seeded random changes and maintenance of a table against a simple model.
package randomdml

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the statements")
	steps = flag.Int("steps", 50, "number of steps for each kind of table")
)

// layout is a kind of table.
type layout struct{ partitioned, vectors, mapped, feed, tracked bool }

func (l layout) create() string {
	partitioning, mapping := "", "none"
	if l.partitioned {
		partitioning = "PARTITIONED BY (part)"
	}
	if l.mapped {
		mapping = "name"
	}
	return fmt.Sprintf(`CREATE TABLE t (%s) %s TBLPROPERTIES (delta.enableDeletionVectors = %t, delta.columnMapping.mode = '%s',
		delta.enableChangeDataFeed = %t, delta.enableRowTracking = %t)`, columns, partitioning, l.vectors, mapping, l.feed, l.tracked)
}

// trial is one table's life.
type trial struct {
	*testing.T
	generator
	layout
	conn *pgx.Conn
	// versions has the model at each version so far.
	versions []table
	history  []string
}

func TestRandomChangesAgreeWithModel(t *testing.T) {
	for i := range 10 {
		l := layout{partitioned: i&1 != 0, vectors: i&2 != 0 || i == 9, mapped: i&4 != 0, feed: i < 8, tracked: i%3 == 0}
		t.Run(fmt.Sprintf("%+v", l), func(t *testing.T) {
			t.Parallel()
			dsn := sqllogic.Serve(t, engine.Config{Threads: 3, BatchRows: []int{0, 3, 16}[i%3]})
			conn, err := pgx.Connect(t.Context(), dsn+"&default_query_exec_mode=exec")
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close(t.Context())
			(&trial{T: t, generator: generator{rand.New(rand.NewPCG(*seed, uint64(i))), table{}}, layout: l, conn: conn}).run()
		})
	}
}

func (t *trial) run() {
	t.exec(t.create())
	t.noteVersions()
	for range *steps {
		switch choice := t.IntN(10); {
		case choice < 2:
			t.maintain()
		case choice < 4:
			t.transaction()
		default:
			t.changeRows()
		}
		t.noteVersions()
	}
	for version, want := range t.versions {
		t.compare(fmt.Sprint("t VERSION AS OF ", version), want)
	}
	if t.feed {
		t.replayFeed()
	}
	if faults := t.exec("VERIFY TABLE t"); faults != 0 {
		t.fail("VERIFY TABLE found %d faults", faults)
	}
}

func (t *trial) changeRows() {
	sql, want := t.change()
	if got := t.exec(sql); got != want {
		t.fail("the last statement counted %d rows, want %d", got, want)
	}
	t.compare("t", t.rows)
}

func (t *trial) transaction() {
	before := t.rows
	t.exec("BEGIN")
	for range 2 + t.IntN(3) {
		t.changeRows()
	}
	if t.IntN(4) > 0 {
		t.exec("COMMIT")
	} else {
		t.exec("ROLLBACK")
		t.rows = before
	}
	t.compare("t", t.rows)
}

func (t *trial) maintain() {
	statements := []string{
		"OPTIMIZE t", "OPTIMIZE t ZORDER BY (n, id)", "REORG TABLE t APPLY (PURGE)", "VACUUM t",
		fmt.Sprintf("ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = %t)", t.vectors && t.IntN(4) > 0),
	}
	if choice := t.IntN(len(statements) + 2); choice < len(statements) {
		t.exec(statements[choice])
	} else {
		version := t.IntN(len(t.versions))
		t.exec(fmt.Sprint("RESTORE TABLE t TO VERSION AS OF ", version))
		t.rows = t.versions[version]
	}
	t.compare("t", t.rows)
}

func (t *trial) noteVersions() {
	for latest := t.query("SELECT version FROM (DESCRIBE HISTORY t LIMIT 1)")[0][0]; len(t.versions) <= latest; {
		t.versions = append(t.versions, t.rows)
	}
}

// replayFeed rebuilds every version from the one before it.
func (t *trial) replayFeed() {
	changes := t.query("SELECT " + selectList + ", _commit_version, if(_change_type IN ('insert', 'update_postimage'), 1, -1) FROM table_changes('t', 0)")
	copies := map[row]int{}
	for version, want := range t.versions {
		for _, change := range changes {
			if change[len(row{})] == version {
				copies[row(change)] += change[len(row{})+1]
			}
		}
		maps.DeleteFunc(copies, func(_ row, count int) bool { return count == 0 })
		if len(copies) != len(want) || slices.ContainsFunc(want.sorted(), func(r row) bool { return copies[r] != 1 }) {
			t.fail("the change feed gives version %d as\n%v, want\n%v", version, copies, want.sorted())
		}
	}
}

func (t *trial) compare(from string, want table) {
	var got []row
	for _, values := range t.query("SELECT " + selectList + " FROM " + from + " WHERE s.b = 'same' ORDER BY id") {
		got = append(got, row(values))
	}
	if !slices.Equal(got, want.sorted()) {
		t.fail("%s holds\n%v, want\n%v", from, got, want.sorted())
	}
	// With no condition, the count comes from the log.
	if count := t.query("SELECT count(*) FROM " + from)[0][0]; count != len(want) {
		t.fail("%s counts %d rows, want %d", from, count, len(want))
	}
}

// exec returns the count in the command tag.
func (t *trial) exec(sql string) int {
	t.history = append(t.history, sql)
	tag, err := t.conn.Exec(t.Context(), sql)
	if err != nil {
		t.fail("%v", err)
	}
	return int(tag.RowsAffected())
}

func (t *trial) query(sql string) [][]int {
	rows, _ := t.conn.Query(t.Context(), sql)
	all, err := pgx.CollectRows(rows, func(r pgx.CollectableRow) ([]int, error) {
		values := make([]int, len(r.RawValues()))
		for i, text := range r.RawValues() {
			if values[i] = null; text != nil {
				if _, err := fmt.Sscan(string(text), &values[i]); err != nil {
					return nil, err
				}
			}
		}
		return values, nil
	})
	if err != nil {
		t.fail("%s: %v", sql, err)
	}
	return all
}

func (t *trial) fail(format string, args ...any) {
	for _, sql := range t.history {
		t.Log(sql + ";")
	}
	t.Fatalf("with -seed %d: %s", *seed, fmt.Sprintf(format, args...))
}
