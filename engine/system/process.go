package system

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

var processName = catalog.Name{"system", "runtime", "process"}

// figure is a column of system.runtime.process. Its value is an int64, or nil if this platform does not tell.
type figure struct {
	name  string
	value func(context.Context) any
	// collects says that it is only right just after garbage has been collected.
	collects bool
}

func (s *Statement) processFigures() []figure {
	return []figure{
		{name: "resident_bytes", value: s.residentBytes},
		{name: "live_heap_bytes", value: metricSum("/gc/heap/live:bytes"), collects: true},
		{name: "spare_heap_bytes", value: metricSum("/memory/classes/heap/free:bytes", "/memory/classes/heap/unused:bytes"), collects: true},
		{name: "cache_bytes", value: func(context.Context) any { return s.conn.Scope.Runtime.CachedBytes() + s.conn.History.Bytes() }},
		{name: "goroutines", value: func(context.Context) any { return int64(runtime.NumGoroutine()) }},
		{name: "open_files", value: s.openFiles},
	}
}

// processRelation is one row about the server's own process.
func (s *Statement) processRelation() (*planner.Relation, error) {
	if err := s.conn.Scope.Rights.RequireAdmin("read " + processName.Dotted()); err != nil {
		return nil, err
	}
	figures := s.processFigures()
	fields := make([]types.Field, len(figures))
	for i, f := range figures {
		fields[i] = types.Field{Name: f.name, Type: types.BigInt}
	}
	table := exec.LazyTable(processName.Dotted(), fields, exec.Guess{Rows: 1}, func(ctx context.Context, demand exec.Demand) (*vector.Batch, error) {
		if slices.ContainsFunc(demand.Ordinals, func(i int) bool { return figures[i].collects }) {
			runtime.GC()
			runtime.GC() // pools are emptied only by a second collection
		}
		row := &vector.Batch{Len: 1}
		for _, i := range demand.Ordinals {
			b := vector.NewBuilder(nil, types.BigInt, 1)
			b.AppendValue(figures[i].value(ctx))
			row.Cols = append(row.Cols, b.Vector())
		}
		return row, nil
	})
	return &planner.Relation{Name: processName, Table: table}, nil
}

func metricSum(names ...string) func(context.Context) any {
	return func(context.Context) any {
		var sum int64
		for _, name := range names {
			sample := []metrics.Sample{{Name: name}}
			metrics.Read(sample)
			sum += int64(sample[0].Value.Uint64())
		}
		return sum
	}
}

func (s *Statement) residentBytes(ctx context.Context) any {
	var mapped, resident int64
	text, err := s.conn.Scope.Files.Get(ctx, "/proc/self/statm")
	if _, scanErr := fmt.Sscan(string(text), &mapped, &resident); err != nil || scanErr != nil {
		return nil
	}
	return resident * int64(os.Getpagesize())
}

func (s *Statement) openFiles(ctx context.Context) any {
	files, err := s.conn.Scope.Files.List(ctx, "/proc/self/fd", "")
	if err != nil || len(files) == 0 {
		return nil
	}
	return int64(len(files))
}
