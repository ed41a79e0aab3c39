package console_test

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/wire/console"
)

const (
	endless    = "SELECT count(*) FROM range(1000000000000) WHERE hash(id) = 1"
	countAlive = "SELECT count(*) FROM system.query.history WHERE execution_status = 'RUNNING'"
)

func TestAnswers(t *testing.T) {
	b := serve(t, console.Config{}).logIn("", "")
	c := b.connect()
	want(t, b.run(c, "SELECT '🙂' AS a; SELECT nope"), `{"name":"a","type":"string","kind":"text"}`, `["🙂"]`, `"start":0,"end":17`, `"position":25`)
	want(t, b.run(c, "SELECT cast(x'ff0a' AS STRING), x'00ff', map('k', array(1))"), `["�\n","\\x00ff","{\"k\":[1]}"]`)
	want(t, b.run(c, "SELECT * FROM range(10000)"), `"more":false`)
	want(t, b.run(c, "SELECT * FROM range(1000000000000); SELECT 'next'"), `"more":true`, `["next"]`)
	want(t, b.run(c, "BEGIN; DECLARE n CURSOR FOR SELECT * FROM range(30000); FETCH 20000 FROM n; FETCH 1 FROM n; COMMIT"), `["20000"]`)
	want(t, b.run(c, "COMMIT"), `"notice":{"severity":"WARNING"`)
	want(t, b.run(c, "COPY (SELECT 1) TO STDOUT"), "COPY TO STDOUT in the console")
	file := filepath.ToSlash(filepath.Join(t.TempDir(), "rows.csv"))
	want(t, b.run(c, "CREATE TABLE t (n INT); COPY (SELECT 7) TO '"+file+"' (FORMAT csv); COPY t FROM '"+file+"' (FORMAT csv); TABLE t"), `["7"]`)
	want(t, b.run(c, "BEGIN; SELECT 1 / 0"), `"transaction":"failed"`)
}

func TestOnlyLookupsStayOutOfTheHistory(t *testing.T) {
	b := serve(t, console.Config{}).logIn("", "")
	c, table := b.connect(), fields{"catalog": "deltasql", "schema": "default", "table": "t"}
	b.run(c, "CREATE TABLE t (n INT)")
	for _, statement := range []string{"describe", "history", "rows"} {
		want(t, b.post("page/"+statement, table), `"done"`)
	}
	want(t, b.run(c, "SELECT array_sort(collect_list(statement_type)) FROM system.query.history WHERE execution_status = 'FINISHED'"), `["[\"CREATE\",\"SELECT\"]"]`)
	want(t, b.post("page/drop", table), "no statement called")
	if answer := b.post("page/statements", fields{"search": `\') OR true --`}); strings.Contains(answer, "CREATE TABLE") || strings.Contains(answer, `"error":`) {
		t.Errorf("the search was not taken as text: %s", answer)
	}
}

func TestClosingThePageCancelsItsStatement(t *testing.T) {
	b := serve(t, console.Config{}).logIn("", "")
	watcher, c := b.connect(), b.connect()
	ctx, leave := context.WithCancel(t.Context())
	b.start(ctx, http.MethodPost, "/api/run", fields{"connection": c, "text": endless})
	want(t, b.run(c, "SELECT 1"), "CONNECTION_BUSY")
	await(t, func() string { return b.run(watcher, countAlive) }, `["2"]`)
	leave()
	await(t, func() string { return b.run(watcher, countAlive) }, `["1"]`)
}

func TestCancelReachesAPageThatReadsNothing(t *testing.T) {
	b := serve(t, console.Config{}).logIn("", "")
	c := b.connect()
	response := b.start(t.Context(), http.MethodPost, "/api/run", fields{"connection": c, "text": "SELECT repeat('x', 9000) FROM range(1000000000)", "whole": true})
	if _, err := response.Body.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	b.post("cancel", fields{"connection": c})
	await(t, func() string { return b.run(c, "SELECT 'free'") }, `["free"]`)
}

func TestConnectionsAreBounded(t *testing.T) {
	b := serve(t, console.Config{MaxConnections: 2}).logIn("", "")
	first, _ := b.connect(), b.connect()
	want(t, b.post("page/catalogs", nil), "503", "TOO_MANY_CONNECTIONS")
	b.post("disconnect", fields{"connection": first})
	for range 3 {
		await(t, func() string { return b.post("page/catalogs", nil) }, `["deltasql"]`)
	}
}

func TestShutdownLetsATransactionFinish(t *testing.T) {
	b := serve(t, console.Config{}).logIn("", "")
	idle, writer, runner := b.connect(), b.connect(), b.connect()
	want(t, b.run(writer, "CREATE TABLE t (n INT); BEGIN; INSERT INTO t VALUES (1)"), `"transaction":"open"`)
	running := b.start(t.Context(), http.MethodPost, "/api/run", fields{"connection": runner, "text": endless})

	patience, loseIt := context.WithCancel(t.Context())
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		b.server.Drain(patience)
	}()
	await(t, func() string { return b.get("/readyz") }, "503")
	want(t, b.get("/healthz"), "200")
	want(t, b.post("connect", nil), "SERVER_SHUTTING_DOWN")
	await(t, func() string { return b.run(idle, "SELECT 1") }, "CONNECTION_ENDED")
	want(t, b.run(writer, "COMMIT"), `"tag":"COMMIT"`)
	want(t, b.run(writer, "SELECT 1"), "CONNECTION_ENDED")
	loseIt()
	<-drained
	want(t, read(running), `"state":"57014"`)
}
