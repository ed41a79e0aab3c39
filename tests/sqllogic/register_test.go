package sqllogic

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/deltasql/deltasql/engine"
)

func TestRegisterTablesReportsEachTable(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), Serve(t, engine.Config{}))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	lake := filepath.ToSlash(t.TempDir())
	for _, dir := range []string{"broken", "good", "more/good", "more/last"} {
		if _, err := conn.Exec(t.Context(), "CREATE TABLE delta.`"+lake+"/"+dir+"` (id INT)"); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(lake+"/broken/_delta_log/00000000000000000001.json", []byte(`{"add":`), 0o600); err != nil {
		t.Fatal(err)
	}
	_ = os.Symlink(lake, lake+"/loop") // Windows may refuse
	for _, status := range []string{"registered", "already registered"} {
		rows, _ := conn.Query(t.Context(), "REGISTER TABLES FROM '"+lake+"' INTO default")
		got, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
			var name, location, status string
			var reason *string
			err := row.Scan(&name, &location, &status, &reason)
			if status == "failed" && !strings.Contains(*reason, "00000000000000000001.json") {
				t.Errorf("%s does not name the file", *reason)
			}
			return name + " " + strings.TrimPrefix(location, lake) + " " + status, err
		})
		want := []string{"broken /broken failed", "good /good " + status, "good /more/good skipped", "last /more/last " + status}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}
