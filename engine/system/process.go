package system

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/types"
)

var processName = catalog.Name{"system", "runtime", "process"}

// processRelation is one row about the server's own process. A value is NULL if this platform does not tell.
func (s *Statement) processRelation() (*planner.Relation, error) {
	if err := s.conn.Scope.Rights.RequireAdmin("read " + processName.Dotted()); err != nil {
		return nil, err
	}
	columns := []column[*Statement]{
		{"resident_bytes", types.BigInt, residentBytes},
		{"live_heap_bytes", types.BigInt, metricSum("/gc/heap/live:bytes")},
		{"spare_heap_bytes", types.BigInt, metricSum("/memory/classes/heap/free:bytes", "/memory/classes/heap/unused:bytes")},
		{"cache_bytes", types.BigInt, func(s *Statement) any { return s.conn.Scope.Runtime.CachedBytes() + s.conn.History.Bytes() }},
		{"goroutines", types.BigInt, func(*Statement) any { return runtime.NumGoroutine() }},
		{"open_files", types.BigInt, openFiles},
	}
	return listedRelation(processName, columns, 1, func(demand exec.Demand) []*Statement {
		if slices.ContainsFunc(demand.Ordinals, func(i int) bool { return strings.HasSuffix(columns[i].name, "_heap_bytes") }) {
			runtime.GC()
			runtime.GC() // pools are emptied only by a second collection
		}
		return []*Statement{s}
	}), nil
}

func metricSum(names ...string) func(*Statement) any {
	return func(*Statement) any {
		var sum int64
		for _, name := range names {
			sample := []metrics.Sample{{Name: name}}
			metrics.Read(sample)
			sum += int64(sample[0].Value.Uint64())
		}
		return sum
	}
}

func residentBytes(s *Statement) any {
	var mapped, resident int64
	text, err := s.conn.Scope.Files.Get(s.ctx, "/proc/self/statm")
	if _, scanErr := fmt.Sscan(string(text), &mapped, &resident); err != nil || scanErr != nil {
		return nil
	}
	return resident * int64(os.Getpagesize())
}

func openFiles(s *Statement) any {
	files, err := s.conn.Scope.Files.List(s.ctx, "/proc/self/fd", "")
	if err != nil || len(files) == 0 {
		return nil
	}
	return int64(len(files))
}
