package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/wire/console"
)

func TestOnlyItsOwnPageRunsStatements(t *testing.T) {
	b := serve(t, console.Config{Hosts: []string{"Lake.example"}}).logIn("", "")
	own, connection := strings.TrimPrefix(b.url, "http://"), b.connect()
	want(t, b.run(connection, "CREATE TABLE hits (n INT)"), "CREATE TABLE")
	hit := fields{"connection": connection, "text": "INSERT INTO hits VALUES (1)"}

	for _, headers := range [][]string{
		{"Origin", "http://other.example"},
		{"Origin", "null"},
		{"Origin", "http://127.0.0.1:1"},
		{"Origin", b.url + ".other.example"},
		{"Origin", "http://lake.example"},
		{"Sec-Fetch-Site", "same-site"},
		{"Host", "other.example"},
		{"Host", "other.example:80", "Origin", "http://other.example:80", "Sec-Fetch-Site", "same-origin"},
		{"Host", "localhost.other.example"},
		{"Host", "127.0.0.1.other.example"},
		{"Host", "0.0.0.0"},
	} {
		want(t, b.post("run", hit, headers...), "403 Forbidden")
		want(t, b.post("login", nil, headers...), "403 Forbidden")
	}
	want(t, b.post("run", hit, "Content-Type", "text/plain"), "400 Bad Request", "application/json")
	want(t, b.post("run", hit, "Authorization", ""), "401 Unauthorized")
	want(t, b.get("/api/run"), "405 Method Not Allowed")
	if allowed := b.start(t.Context(), http.MethodOptions, "/api/run", nil, "Origin", "http://other.example").Header.Get("Access-Control-Allow-Origin"); allowed != "" {
		t.Errorf("%s is allowed", allowed)
	}
	want(t, b.run(connection, "SELECT count(*) FROM hits"), `["0"]`)

	for _, headers := range [][]string{
		{"Origin", "http://" + own, "Sec-Fetch-Site", "same-origin"},
		{"Host", "localhost:8000", "Origin", "http://localhost:8000"},
		{"Host", "[::1]:8000", "Origin", "http://[::1]:8000"},
		{"Host", "lake.example", "Origin", "https://lake.example"},
	} {
		want(t, b.post("run", hit, headers...), "INSERT 0 1")
	}
	// A proxy's clients come from loopback, and must not be administrators for that.
	want(t, b.post("login", nil, "Host", "lake.example"), "401 Unauthorized", "No password is set")
}

func TestRoutesWithoutALogin(t *testing.T) {
	b := serve(t, console.Config{Version: "1.2.3"})
	want(t, b.get("/"), "200 OK", "<title>deltasql")
	want(t, b.get("/lib/"), "404")
	want(t, b.get("/metrics"), "200 OK", `version="1.2.3"`)
	for path, status := range map[string]string{"/": "403", "/main.js": "403", "/metrics": "403", "/healthz": "200", "/readyz": "200"} {
		want(t, b.get(path, "Host", "other.example"), status)
	}
	want(t, b.post("login", fields{"password": strings.Repeat("x", 20_000)}), "REQUEST_TOO_LARGE")
	want(t, b.post("login", fields{"user": 1}), "MALFORMED_REQUEST")
}

func TestLogins(t *testing.T) {
	open := serve(t, console.Config{}).logIn("", "")
	want(t, open.run(open.connect(), "BEGIN; ALTER USER CURRENT_USER PASSWORD 'his'; CREATE USER ann PASSWORD 'hers'; CREATE ROLE r PASSWORD 'its'; COMMIT"), `"COMMIT"`)
	want(t, open.post("connect", nil), "NOT_LOGGED_IN")
	want(t, open.post("login", nil), "NOT_LOGGED_IN")
	for user, password := range map[string]string{"ann": "his", "admin": "", "nobody": "", "r": "its"} {
		want(t, open.post("login", fields{"user": user, "password": password}), "401", "The user name or the password is wrong.")
	}

	admin, ann := open.logIn("admin", "his"), open.logIn("ANN", "hers")
	his, hers := admin.connect(), ann.connect()
	want(t, ann.run(hers, "SELECT current_user"), `["ann"]`)
	want(t, ann.run(his, "SELECT current_user"), "CONNECTION_ENDED")
	want(t, admin.run(his, "ALTER USER ann NOLOGIN"), "ALTER")
	want(t, ann.run(hers, "SELECT 1"), "NOT_LOGGED_IN")
	await(t, func() string { return admin.run(his, "SELECT count(*) FROM pg_stat_activity") }, `["1"]`)
	want(t, admin.post("logout", nil), "200")
	want(t, admin.run(his, "SELECT 1"), "NOT_LOGGED_IN")
}

func TestTheOldestOfTooManyLoginsEnds(t *testing.T) {
	first := serve(t, console.Config{}).logIn("", "")
	second := first.logIn("", "")
	for range 63 {
		first.logIn("", "")
	}
	want(t, first.post("connect", nil), "NOT_LOGGED_IN")
	want(t, second.post("connect", nil), "200")
}
