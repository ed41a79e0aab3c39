package command

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/pipeline/schedule"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func (e *Env) alterSchedule(s *ast.AlterSchedule) (*Command, error) {
	return definition("ALTER "+s.Kind, func(ctx context.Context) error {
		entry, err := e.scheduleHolder(ctx, s)
		if err == nil {
			err = e.RequireOn(ctx, entry, access.Own)
		}
		if err == nil {
			entry.Schedule, err = alteredSchedule(entry, s)
		}
		if err != nil {
			return sqlerr.Locate(err, s.Name.Position())
		}
		return e.Txn.Names().Put(entry)
	})
}

func (e *Env) scheduleHolder(ctx context.Context, s *ast.AlterSchedule) (*catalog.Entry, error) {
	if s.Kind == pipelineKind {
		return e.namedPipeline(ctx, s.Name)
	}
	o, err := e.object(ctx, s.Name)
	if err != nil {
		return nil, err
	}
	if err := checkDataset(o, s.Kind); err != nil {
		return nil, err
	}
	return o.Entry, pipeline.CheckStandalone(o.Entry)
}

func alteredSchedule(entry *catalog.Entry, s *ast.AlterSchedule) (*catalog.Schedule, error) {
	switch old := entry.Schedule; {
	case entry.CheckDefinition() != nil:
		return nil, entry.CheckDefinition()
	case old != nil && s.Action == "ADD":
		return nil, sqlerr.New(sqlerr.DuplicateObject, "SCHEDULE_ALREADY_EXISTS", "%s already has %s.", entry.Name, schedule.Clause(old)).WithHint("Write ALTER in place of ADD.")
	case old == nil && s.Action != "ADD":
		return nil, sqlerr.New(sqlerr.UndefinedObject, "SCHEDULE_NOT_FOUND", "%s has no schedule.", entry.Name)
	case s.Action == "PAUSE":
		old.Paused = true
	case s.Action == "RESUME":
		old.Paused, old.Since = false, time.Now().UTC()
	default:
		return schedule.Declare(s.Schedule, old)
	}
	return entry.Schedule, nil
}

// scheduleAlterations continues the script of a dataset whose schedule is no longer the one that it declares.
func scheduleAlterations(entry *catalog.Entry, clause *ast.Schedule) (script string) {
	alter, now := ";\nALTER "+pipeline.KindOf(entry)+" "+entry.Name.Dotted(), entry.Schedule
	switch declared, _ := schedule.Declare(clause, now); { // one that has run out is still returned
	case declared == now:
	case now == nil:
		script = alter + " DROP SCHEDULE"
	case clause == nil:
		script = alter + " ADD " + schedule.Clause(now)
	default:
		script = alter + " ALTER " + schedule.Clause(now)
	}
	if now != nil && now.Paused {
		script += alter + " PAUSE"
	}
	return script
}

func (e *Env) showSchedules(s *ast.ShowSchedules) (*Command, error) {
	fields := append(TextFields("name", "kind", "schedule", "state", "owner"), types.Field{Name: "last_run", Type: types.Timestamp},
		types.Field{Name: "next_run", Type: types.Timestamp}, types.Field{Name: "failures", Type: types.BigInt}, types.Field{Name: "last_error", Type: types.String})
	return Listing(fields, func(ctx context.Context) (rows []Row, _ error) {
		entries, err := e.Txn.Names().Scheduled(ctx)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(entries, func(a, b *catalog.Entry) int { return strings.Compare(a.Name.Dotted(), b.Name.Dotted()) })
		matches := matcher(s.Pattern)
		for _, entry := range e.Visible(ctx, entries) {
			if !matches(entry.Name.Last()) {
				continue
			}
			status, err := e.Schedules.Status(ctx, entry)
			if err != nil {
				return nil, err
			}
			// An error can show the rows of sources that only the owner may read.
			if !e.Rights.Admin && !e.Rights.Is(entry.OwnerID) {
				status.Error = ""
			}
			rows = append(rows, Row{entry.Name.Dotted(), cmp.Or(pipeline.KindOf(entry), pipelineKind), schedule.Clause(entry.Schedule), scheduleState(entry, status),
				nullIfEmpty(entry.Owner), instant(status.Started), instant(status.Next), int64(status.Failures), nullIfEmpty(status.Error)})
		}
		return rows, nil
	}), nil
}

func scheduleState(entry *catalog.Entry, status schedule.Status) string {
	switch {
	case status.Running:
		return "RUNNING"
	case entry.Schedule.Paused:
		return "PAUSED"
	}
	return "ACTIVE"
}

func instant(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}
