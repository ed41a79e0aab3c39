package deployment

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
)

const deltaRsAppends = 15

const openTable = `
import json, os, sys
import pyarrow
from deltalake import CommitProperties, DeltaTable, QueryBuilder, write_deltalake
location, options = sys.argv[1], json.loads(sys.argv[2])
`

const appendRows = openTable + `
for n in range(int(sys.argv[3])):
    rows = pyarrow.table({"n": pyarrow.array([n], pyarrow.int64()), "writer": ["delta-rs 100%"]})
    write_deltalake(location, rows, mode="append", storage_options=options, commit_properties=CommitProperties(max_commit_retries=100))
os._exit(0)
`

const printRows = openTable + `
query = QueryBuilder().register("t", DeltaTable(location, storage_options=options)).execute("select writer, n from t")
rows = sorted((row["writer"], row["n"]) for row in pyarrow.table(query.read_all()).to_pylist())
print("; ".join(f"{writer} {n}" for writer, n in rows), flush=True)
os._exit(0)
`

// appendBesideDeltaRs keeps appending for as long as delta-rs does.
func (l lake) appendBesideDeltaRs(t *testing.T) {
	location := l.store.Location + "/both"
	table, run := "delta.`"+location+"`", testenv.Connect(t, l.serve(t).DSN).Try
	options, _ := json.Marshal(l.store.AWSEnvironment())
	if _, err := run("CREATE TABLE " + table + " (n BIGINT, writer STRING) PARTITIONED BY (writer)"); err != nil {
		t.Fatal(err)
	}
	racing, finish := context.WithCancel(t.Context())
	appended := make(chan int, 1)
	go func() {
		n := 0
		for ; racing.Err() == nil; time.Sleep(10 * time.Millisecond) {
			// Python takes seconds to start, and a faster writer could keep it from ever committing.
			if due, err := run(fmt.Sprintf("SELECT 2 * count(*) > %d FROM %s WHERE writer LIKE 'delta-rs%%'", n, table)); err != nil || due == "f" {
				continue
			}
			if _, err := run(fmt.Sprintf("INSERT INTO %s VALUES (%d, 'deltasql a/b')", table, n)); err != nil {
				t.Error(err)
				break
			}
			n++
		}
		appended <- n
	}()
	ours := 0
	func() {
		defer func() { finish(); ours = <-appended }()
		testenv.Python(t, "-c", appendRows, location, string(options), fmt.Sprint(deltaRsAppends))
	}()

	var rows []string
	for n := range deltaRsAppends {
		rows = append(rows, fmt.Sprint("delta-rs 100% ", n))
	}
	for n := range ours {
		rows = append(rows, fmt.Sprint("deltasql a/b ", n))
	}
	want := strings.Join(rows, "; ")
	if got, err := run("SELECT writer, n FROM " + table + " ORDER BY ALL"); err != nil || got != want {
		t.Errorf("deltasql read %q, %v; want %q", got, err, want)
	}
	if got := strings.TrimSpace(testenv.Python(t, "-c", printRows, location, string(options))); got != want {
		t.Errorf("delta-rs read %q; want %q", got, want)
	}
	turns, err := run("SELECT count_if(ours <> before) FROM (SELECT ours, lag(ours) OVER (ORDER BY version) AS before FROM " +
		"(SELECT version, engineInfo LIKE 'deltasql%' AS ours FROM (DESCRIBE HISTORY " + table + ") WHERE version > 0))")
	if t.Logf("%d and %d appends took %s turns", deltaRsAppends, ours, turns); err != nil || turns == "0" || turns == "1" {
		t.Errorf("the writers did not overlap: %v", err)
	}
}
