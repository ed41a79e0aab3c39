package exec

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/vector"
)

// Analyze runs q to its end and returns its plan, with the rows and time of each operator, and the
// requests on the context's meter.
func (rt *Runtime) Analyze(ctx context.Context, q *plan.Query) (text string, err error) {
	defer sqlerr.Recover(&err)
	start := time.Now()
	r := rt.newRun(ctx)
	defer r.account.close()
	r.balanced = isSteady(q.Root)
	r.watch(q.Root)
	segments, err := r.open(q.Root)
	if err != nil {
		return "", err
	}
	discard := func(*worker) consumer { return func(*vector.Batch) error { return nil } }
	if err := r.drain(ctx, segments, sink{consumer: discard}); err != nil {
		return "", err
	}
	r.account.ahead.close()
	text = plan.Annotate(q, func(n plan.Node) string { return r.stats[n].annotation() })
	if meter := object.MeterOf(ctx); meter != nil && meter.Requests() > 0 {
		text += fmt.Sprintf("\nObject stores: requests=%d bytes=%d", meter.Requests(), meter.Bytes())
	}
	if spilled := r.account.spilledBytes(); spilled > 0 {
		text += fmt.Sprintf("\nSpilled to disk: %.1f MiB", float64(spilled)/(1<<20))
	}
	return text + "\nTotal time: " + milliseconds(time.Since(start)), nil
}

func (s *operatorStats) annotation() string {
	if !s.ran() {
		return s.remark(true)
	}
	return strings.TrimSpace(fmt.Sprintf("rows=%d time=%s %s", s.rows.Load(), milliseconds(time.Duration(s.busy.Load())), s.remark(true)))
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1fms", d.Seconds()*1000) }
