package system

import (
	"slices"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/types"
)

var (
	historyName   = catalog.Name{"system", "query", "history"}
	operatorsName = catalog.Name{"system", "query", "operators"}
)

type record = history.Record

var historyColumns = []column[*record]{
	{"statement_id", types.String, func(r *record) any { return r.ID }},
	{"session_id", types.String, func(r *record) any { return r.Session }},
	{"pid", types.Int, func(r *record) any { return nullUnless(r.PID != 0, r.PID) }},
	{"execution_status", types.String, func(r *record) any { return r.Status }},
	{"executed_by", types.String, func(r *record) any { return r.User }},
	{"client_application", types.String, func(r *record) any { return r.Application }},
	{"statement_text", types.String, func(r *record) any { return r.Text }},
	{"statement_type", types.String, func(r *record) any { return r.Type }},
	{"statement_digest", types.String, func(r *record) any { return r.Digest }},
	{"error_message", types.String, func(r *record) any { return r.Message }},
	{"error_class", types.String, func(r *record) any { return r.Class }},
	{"sql_state", types.String, func(r *record) any { return r.State }},
	{"start_time", types.Timestamp, func(r *record) any { return r.Start }},
	{"end_time", types.Timestamp, func(r *record) any { return nullUnless(r.Status != history.Running, r.Start.Add(r.Duration)) }},
	{"total_duration_ms", types.Double, func(r *record) any { return milliseconds(r.Duration) }},
	{"produced_rows", types.BigInt, func(r *record) any { return r.ProducedRows }},
	{"read_rows", types.BigInt, func(r *record) any { return r.ReadRows }},
	{"read_files", types.BigInt, func(r *record) any { return r.ReadFiles }},
	{"pruned_files", types.BigInt, func(r *record) any { return r.PrunedFiles }},
	{"read_bytes", types.BigInt, func(r *record) any { return r.ReadBytes }},
	{"written_rows", types.BigInt, func(r *record) any { return r.WrittenRows }},
	{"spilled_local_bytes", types.BigInt, func(r *record) any { return r.SpilledBytes }},
	{"retries", types.Int, func(r *record) any { return r.Retries }},
	{"parent_statement_id", types.String, func(r *record) any { return r.Parent }},
	{"update_id", types.String, func(r *record) any { return r.Update }},
	{"dataset_name", types.String, func(r *record) any { return r.Dataset }},
}

// operator is a row of system.query.operators.
type operator struct {
	statement string
	*history.Operator
}

var operatorColumns = []column[operator]{
	{"statement_id", types.String, func(o operator) any { return o.statement }},
	{"plan_id", types.Int, func(o operator) any { return o.Plan }},
	{"operator_id", types.Int, func(o operator) any { return o.ID }},
	{"parent_id", types.Int, func(o operator) any { return nullUnless(o.Parent >= 0, o.Parent) }},
	{"operator", types.String, func(o operator) any { return o.Name }},
	{"detail", types.String, func(o operator) any { return o.Detail }},
	{"output_rows", types.BigInt, func(o operator) any { return nullUnless(o.Ran, o.Rows) }},
	{"time_ms", types.Double, func(o operator) any { return nullUnless(o.Ran, milliseconds(o.Time)) }},
	{"note", types.String, func(o operator) any { return o.Note }},
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func nullUnless(known bool, value any) any { return either(known, value, nil) }

// usualStatements is the planner's guess at the size of the history, which is not read until it is scanned.
const usualStatements = 1000

// statementReader returns a function that lists the statements which the user may see, and a scan may want.
func (s *Statement) statementReader() func(exec.Demand) []*record {
	rights, from := s.conn.Scope.Rights, s.conn.History
	return func(demand exec.Demand) []*record {
		records := from.Read(func(account string) bool { return rights.Admin || account == rights.ID })
		// Both tables start with statement_id.
		if id := demand.Equal[0]; id != nil {
			records = slices.DeleteFunc(records, func(r *record) bool { return r.ID != id.Str(0) })
		}
		return records
	}
}

func (s *Statement) historyRelation() *planner.Relation {
	return listedRelation(historyName, historyColumns, usualStatements, s.statementReader())
}

func (s *Statement) operatorsRelation() *planner.Relation {
	read := s.statementReader()
	return listedRelation(operatorsName, operatorColumns, 4*usualStatements, func(demand exec.Demand) (all []operator) {
		for _, r := range read(demand) {
			for i := range r.Operators {
				all = append(all, operator{r.ID, &r.Operators[i]})
			}
		}
		return all
	})
}
