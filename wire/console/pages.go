package console

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// subject is what a page asks about. Each statement reads the fields that it needs.
type subject struct {
	Catalog, Schema, Table string
	// Version, unless nil, is the table's.
	Version  *int64
	Pipeline string
	// These choose among past statements. The empty ones rule nothing out.
	StatementID, ParentID, Status, Digest, Search string
}

func (s subject) table() string { return types.Quote(s.Catalog, s.Schema, s.Table) }

func (s subject) tableAtVersion() string {
	if s.Version == nil {
		return s.table()
	}
	return fmt.Sprintf("%s VERSION AS OF %d", s.table(), *s.Version)
}

func (s subject) historyFilter() string {
	filter := "true"
	for column, value := range map[string]string{
		"statement_id": s.StatementID, "parent_statement_id": s.ParentID, "execution_status": s.Status, "statement_digest": s.Digest,
	} {
		if value != "" {
			filter += " AND " + column + " = " + literal(value)
		}
	}
	if s.Search != "" {
		filter += " AND contains(lower(concat_ws(' ', statement_text, executed_by, client_application)), lower(" + literal(s.Search) + "))"
	}
	return filter
}

// literal is for the default dialect, in which a backslash is itself.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// lookups are what the pages read by themselves. The history leaves them out, or it would hold little
// else, and so their text is fixed here and reads no table's values.
var lookups = map[string]func(subject) string{
	"catalogs": func(subject) string { return "SHOW CATALOGS" },
	"schemas":  func(s subject) string { return "SHOW SCHEMAS IN " + types.Quote(s.Catalog) },
	"tables": func(s subject) string {
		return "SELECT table_schema, table_name, table_type FROM " + types.Quote(s.Catalog) + ".information_schema.tables" +
			" WHERE table_schema NOT IN ('pg_catalog', 'information_schema') AND table_type <> 'LOCAL TEMPORARY' ORDER BY 1, 2"
	},
	"describe":   func(s subject) string { return "DESCRIBE TABLE EXTENDED " + s.table() },
	"definition": func(s subject) string { return "SHOW CREATE TABLE " + s.table() },
	"detail":     func(s subject) string { return "DESCRIBE DETAIL " + s.table() },
	"history":    func(s subject) string { return "DESCRIBE HISTORY " + s.table() },
	"required": func(s subject) string {
		return "SELECT column_name FROM " + types.Quote(s.Catalog) + ".information_schema.columns WHERE is_nullable = 'NO'" +
			" AND table_schema = " + literal(s.Schema) + " AND table_name = " + literal(s.Table)
	},

	"statements": func(s subject) string {
		return "SELECT * FROM system.query.history WHERE " + s.historyFilter() +
			" ORDER BY execution_status = 'RUNNING' DESC, start_time DESC"
	},
	"repeats": func(s subject) string {
		return `SELECT statement_digest, max_by(statement_text, start_time) AS statement_text, count(*) AS runs,
			count_if(execution_status = 'FAILED') AS failures, sum(total_duration_ms) AS total_ms, max(total_duration_ms) AS longest_ms,
			max(start_time) AS last_time
			FROM system.query.history WHERE statement_digest IS NOT NULL AND ` + s.historyFilter() + " GROUP BY 1 ORDER BY total_ms DESC"
	},
	"operators": func(s subject) string {
		return "SELECT * FROM system.query.operators WHERE statement_id = " + literal(s.StatementID) + " ORDER BY plan_id, operator_id"
	},

	"pipelines": func(subject) string { return "SHOW PIPELINES" },
	"datasets":  func(s subject) string { return "DESCRIBE PIPELINE " + types.Quote(s.Pipeline) },
	"events": func(s subject) string {
		return `SELECT timestamp, origin.update_id, origin.dataset_name, origin.flow_name, level, event_type, message, details
			FROM event_log(` + literal(s.Pipeline) + ") ORDER BY timestamp DESC, sequence DESC"
	},

	"table-lineage": func(subject) string {
		return "SELECT " + lineageEnds + ", source_type, target_type, max(event_time) AS latest FROM system.access.table_lineage GROUP BY ALL ORDER BY latest DESC"
	},
	"column-lineage": func(subject) string {
		return "SELECT DISTINCT " + lineageEnds + ", source_column_name, target_column_name FROM system.access.column_lineage"
	},
}

const lineageEnds = "source_table_catalog, source_table_schema, source_table_name, source_path, " +
	"target_table_catalog, target_table_schema, target_table_name, target_path"

// actions are what a user asks for with a click. The history has them.
var actions = map[string]func(subject) string{
	"rows":  func(s subject) string { return "SELECT * FROM " + s.tableAtVersion() },
	"count": func(s subject) string { return "SELECT count(*) AS rows FROM " + s.tableAtVersion() },
	"files": func(s subject) string {
		return "SELECT _metadata.file_path AS path, _metadata.file_size AS bytes, count(*) AS rows FROM " + s.table() +
			" GROUP BY 1, 2 ORDER BY 2 DESC, 1"
	},
	"validate":     func(s subject) string { return "VALIDATE PIPELINE " + types.Quote(s.Pipeline) },
	"refresh":      func(s subject) string { return "REFRESH PIPELINE " + types.Quote(s.Pipeline) + " ASYNC" },
	"full-refresh": func(s subject) string { return "REFRESH PIPELINE " + types.Quote(s.Pipeline) + " FULL ASYNC" },
	// It goes by the statement, since its connection may have gone on to another.
	"cancel": func(s subject) string {
		return "SELECT pg_cancel_backend(pid) AS canceled FROM system.query.history WHERE execution_status = 'RUNNING' AND statement_id = " +
			literal(s.StatementID)
	},
}

// A statement's answer has up to maxPageRows rows, or as many as fewerRows says, and tells if there are more.
const maxPageRows = 100_000

var fewerRows = map[string]int{"statements": 200, "repeats": 200, "events": 3000, "rows": 1000}

func (s *Server) runForPage(w http.ResponseWriter, r *http.Request, user *login, about subject) error {
	name := r.PathValue("statement")
	statement, isLookup := lookups[name]
	if !isLookup {
		statement = actions[name]
	}
	if statement == nil {
		return sqlerr.New("08P01", "MALFORMED_REQUEST", "The console has no statement called %s.", types.Quote(name))
	}
	c, err := s.open(r, user, engine.ConnOptions{Settings: map[string]string{"dialect": "default"}, Unrecorded: isLookup})
	if err != nil {
		return err
	}
	defer c.end()
	text, limit := statement(about), limits{rows: maxPageRows, bytes: 32 << 20, cellBytes: 1 << 20}
	if rows := fewerRows[name]; rows > 0 {
		text, limit.rows = fmt.Sprintf("%s LIMIT %d", text, rows+1), rows
	}
	return c.run(w, r, text, limit)
}
