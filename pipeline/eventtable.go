package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func textFields(names ...string) (fields []types.Field) {
	for _, name := range names {
		fields = append(fields, types.Field{Name: name, Type: types.String})
	}
	return fields
}

var eventFields = slices.Concat(
	textFields("id"),
	[]types.Field{
		{Name: "sequence", Type: types.BigInt},
		{Name: "origin", Type: types.Struct(textFields("pipeline_id", "pipeline_name", "update_id", "dataset_name", "flow_name")...)},
		{Name: "timestamp", Type: types.Timestamp},
	},
	textFields("message", "level", "maturity_level"),
	[]types.Field{{Name: "error", Type: types.Struct(
		types.Field{Name: "fatal", Type: types.Boolean},
		types.Field{Name: "exceptions", Type: types.Array(types.Struct(textFields("error_class", "sql_state", "message")...))},
	)}},
	textFields("details", "event_type"))

// EventTable is the event log of a pipeline or a dataset. If only is not nil, it leaves out other datasets' events.
func (s *Service) EventTable(e *catalog.Entry, only catalog.Name) plan.Table {
	return exec.LazyTable("event_log", eventFields, exec.Guess{Rows: 1000}, func(ctx context.Context, demand exec.Demand) (*vector.Batch, error) {
		records, err := s.records(ctx, e)
		var rows [][]any
		for _, r := range records {
			for _, one := range r.Events {
				if only == nil || one.Dataset == "" || strings.EqualFold(one.Dataset, only.Dotted()) {
					rows = append(rows, one.row(e, r.UpdateID))
				}
			}
		}
		batch := &vector.Batch{Len: len(rows)}
		for _, field := range demand.Ordinals {
			b := vector.NewBuilder(nil, eventFields[field].Type, len(rows))
			for _, row := range rows {
				b.AppendValue(row[field])
			}
			batch.Cols = append(batch.Cols, b.Vector())
		}
		return batch, err
	})
}

func (e event) row(owner *catalog.Entry, updateID string) []any {
	var fault any
	if e.Error != nil {
		fault = []any{e.Type == "update_progress", []any{[]any{e.Error.Class, e.Error.State, e.Error.Message}}}
	}
	origin := []any{owner.ID, owner.Name.Dotted(), updateID, orNull(e.Dataset), orNull(e.Flow)}
	return []any{fmt.Sprintf("%s-%d", updateID, e.Number), int64(e.Number), origin, time.UnixMicro(e.Micros), e.Message, e.Level, "STABLE", fault, string(e.Details), e.Type}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// records returns the stored records, oldest first, and then what this server's running updates have yet to store.
func (s *Service) records(ctx context.Context, e *catalog.Entry) (records []*eventRecord, err error) {
	// Memory is read first, so events that are stored meanwhile are met twice rather than never.
	var unsaved []*eventRecord
	s.mu.Lock()
	for _, l := range s.logs {
		unsaved = append(unsaved, &eventRecord{UpdateID: l.updateID, Events: l.unsaved(e.ID)})
	}
	s.mu.Unlock()
	err = s.eachRecord(ctx, e, func(r *eventRecord) bool {
		records = append(records, r)
		for _, u := range unsaved {
			if u.UpdateID == r.UpdateID {
				u.Events = slices.DeleteFunc(u.Events, func(one event) bool { return one.Number <= r.Events[len(r.Events)-1].Number })
			}
		}
		return true
	})
	slices.Reverse(records)
	return append(records, unsaved...), err
}

// eachRecord goes from the newest to the oldest, for as long as visit returns true.
func (s *Service) eachRecord(ctx context.Context, e *catalog.Entry, visit func(*eventRecord) bool) error {
	return s.cfg.Catalog.EachEvents(ctx, e.ID, func(stored []byte) (bool, error) {
		r := &eventRecord{}
		if err := json.Unmarshal(stored, r); r.Version > eventsVersion {
			return false, sqlerr.New(sqlerr.FeatureNotSupported, "EVENT_LOG_FORMAT_TOO_NEW", "The event log of %s was written by a later release of deltasql.", e.Name)
		} else if err != nil {
			return false, sqlerr.New(sqlerr.DamagedData, "CATALOG_DAMAGED", "The event log of %s cannot be read: %w.", e.Name, err)
		}
		return visit(r), nil
	})
}

// LastUpdate tells how and when the latest refresh ended: COMPLETED, FAILED or CANCELED. It is empty if none has.
func (s *Service) LastUpdate(ctx context.Context, e *catalog.Entry) (outcome string, at time.Time, err error) {
	err = s.eachRecord(ctx, e, func(r *eventRecord) bool {
		if r.Outcome != "" {
			outcome, at = r.Outcome, time.UnixMicro(r.Events[len(r.Events)-1].Micros)
		}
		return outcome == ""
	})
	return outcome, at, err
}
