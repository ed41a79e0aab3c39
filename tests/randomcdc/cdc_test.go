// Package randomcdc checks that AUTO CDC gives what a simple model gives, in any order and batching of events.
package randomcdc

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the events")
	events = flag.Int("events", 40, "number of events for each kind of table")
)

const null = "NULL"

// event goes to one of two flows. Its key and values are SQL.
type event struct {
	flow, seq     int
	op, key, a, b string
}

// layout is a kind of table.
type layout struct {
	history, ignoresNulls, structs bool
	// narrow says that the second flow lacks b, and loose that b is untracked or, for type 1, that there are truncates.
	narrow, loose bool
}

func (l layout) flow(n int) string {
	sql := fmt.Sprintf("CREATE FLOW f%d AS AUTO CDC INTO t FROM STREAM(feed%[1]d) KEYS (k) APPLY AS DELETE WHEN op = 'delete'", n)
	add := func(applies bool, yes, no string) {
		if !applies {
			yes = no
		}
		sql += " " + yes
	}
	add(l.ignoresNulls, "IGNORE NULL UPDATES", "")
	add(l.structs, "SEQUENCE BY struct(seq div 7 AS high, seq % 7 AS low)", "SEQUENCE BY seq")
	add(l.narrow && n == 1, "COLUMNS k, a", "COLUMNS * EXCEPT (op, seq)")
	add(l.history, "STORED AS SCD TYPE 2", "APPLY AS TRUNCATE WHEN op = 'truncate'")
	add(l.history && l.loose, "TRACK HISTORY ON * EXCEPT (b)", "")
	return sql
}

func (l layout) query() string {
	columns := []string{"k", "a", "b"}
	if l.history && l.structs {
		columns = append(columns, "__START_AT.high * 7 + __START_AT.low", "__END_AT.high * 7 + __END_AT.low")
	} else if l.history {
		columns = append(columns, "__START_AT", "__END_AT")
	}
	return "SELECT concat_ws(' ', coalesce(string(" + strings.Join(columns, "), 'NULL'), coalesce(string(") + "), 'NULL')) FROM t"
}

// model plays the events in the order of their sequence values.
func (l layout) model(all []event) (rows []string) {
	type version struct {
		a, b  string
		start int
	}
	current := map[string]version{}
	end := func(key string, at any) {
		if v, ok := current[key]; ok && l.history {
			rows = append(rows, fmt.Sprintf("%s %s %s %d %v", key, v.a, v.b, v.start, at))
		} else if ok && at == null {
			rows = append(rows, fmt.Sprintf("%s %s %s", key, v.a, v.b))
		}
		delete(current, key)
	}
	for _, e := range slices.SortedFunc(slices.Values(all), func(x, y event) int { return x.seq - y.seq }) {
		switch old, exists := current[e.key]; e.op {
		case "truncate":
			clear(current)
		case "delete":
			end(e.key, e.seq)
		default:
			next := version{e.a, e.b, old.start}
			if l.ignoresNulls && e.a == null {
				next.a = cmp.Or(old.a, null)
			}
			if l.ignoresNulls && e.b == null || l.narrow && e.flow == 1 {
				next.b = cmp.Or(old.b, null)
			}
			if !exists || next.a != old.a || next.b != old.b && !l.loose {
				end(e.key, e.seq)
				next.start = e.seq
			}
			current[e.key] = next
		}
	}
	for key := range current {
		end(key, null)
	}
	slices.Sort(rows)
	return rows
}

// generate returns events that are mostly in order at first, and then in none. Some come twice.
func (l layout) generate(r *rand.Rand) (all []event) {
	one := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for seq := range *events {
		e := event{r.IntN(2), seq, one("upsert", "upsert", "upsert", "delete"), one("1", "2", "3", "4", null), one("1", "2", null), one("1", "2", null)}
		if !l.history && l.loose && r.IntN(20) == 0 {
			e.op = "truncate"
		}
		if all = append(all, e); r.IntN(10) == 0 {
			all = append(all, e)
		}
	}
	for i := range all {
		if j := r.IntN(len(all)); i > len(all)/2 && j > len(all)/2 || r.IntN(8) == 0 {
			all[i], all[j] = all[j], all[i]
		}
	}
	return all
}

func TestAnyOrderAgreesWithModel(t *testing.T) {
	for i := range 16 {
		l := layout{history: i&1 != 0, ignoresNulls: i&2 != 0, loose: i&4 != 0, narrow: i&8 != 0, structs: i%3 == 0}
		t.Run(fmt.Sprintf("%+v", l), func(t *testing.T) {
			t.Parallel()
			dsn := sqllogic.Serve(t, engine.Config{BatchRows: []int{0, 3}[i%5%2]})
			conn, err := pgx.Connect(t.Context(), dsn+"&default_query_exec_mode=exec")
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close(t.Context())
			l.try(t, conn, rand.New(rand.NewPCG(*seed, uint64(i))))
		})
	}
}

func (l layout) try(t *testing.T, conn *pgx.Conn, r *rand.Rand) {
	var statements []string
	exec := func(sql string) {
		statements = append(statements, sql)
		if _, err := conn.Exec(t.Context(), sql); err != nil {
			t.Fatalf("seed %d: %v after\n%s", *seed, err, strings.Join(statements, ";\n"))
		}
	}
	exec(fmt.Sprintf("CREATE STREAMING TABLE t TBLPROPERTIES (delta.enableDeletionVectors = %t)", r.IntN(2) == 0))
	for n := range 2 {
		exec(fmt.Sprintf("CREATE TABLE feed%d (k INT, a INT, b STRING, op STRING, seq INT)", n))
		exec(l.flow(n))
	}
	all := l.generate(r)
	for sent := 0; sent < len(all); {
		var rows [2][]string
		for end := min(sent+1+r.IntN(*events/4+1), len(all)); sent < end; sent++ {
			e := all[sent]
			rows[e.flow] = append(rows[e.flow], fmt.Sprintf("(%s, %s, string(%s), '%s', %d)", e.key, e.a, e.b, e.op, e.seq))
		}
		for n, values := range rows {
			if values != nil {
				exec(fmt.Sprintf("INSERT INTO feed%d VALUES %s", n, strings.Join(values, ", ")))
			}
		}
		exec("REFRESH STREAMING TABLE t")
		result, _ := conn.Query(t.Context(), l.query())
		got, err := pgx.CollectRows(result, pgx.RowTo[string])
		slices.Sort(got)
		if want := l.model(all[:sent]); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %q, %v\nwant %q after\n%s", *seed, got, err, want, strings.Join(statements, ";\n"))
		}
	}
}
