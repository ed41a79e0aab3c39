package stream

import (
	"context"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/pipeline/schedule"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	rateKind      = "rate"
	maxRate       = 100_000_000
	rateBatchRows = 1 << 20
)

var rateFields = []types.Field{{Name: "timestamp", Type: types.Timestamp}, {Name: "value", Type: types.BigInt}}

// ratePosition says that row Base is due at Start, in microseconds, and PerSecond more in each second.
type ratePosition struct {
	Start     int64 `json:"start"`
	Base      int64 `json:"base"`
	PerSecond int64 `json:"perSecond"`
	Next      int64 `json:"next"`
}

const microsPerSecond = int64(time.Second / time.Microsecond)

func (p ratePosition) timeOf(value int64) int64 {
	n := value - p.Base
	return p.Start + n/p.PerSecond*microsPerSecond + n%p.PerSecond*microsPerSecond/p.PerSecond
}

// dueAt returns the first row that is not yet due.
func (p ratePosition) dueAt(now int64) int64 {
	elapsed := now - p.Start
	return max(p.Next, p.Base+elapsed/microsPerSecond*p.PerSecond+elapsed%microsPerSecond*p.PerSecond/microsPerSecond)
}

func (in *inputs) rateTable(ctx context.Context, site string, args []planner.Argument) (plan.Table, error) {
	options, err := NamedArguments(in.Options.Env.Zone, "rate", args, "rowsPerSecond")
	if err != nil {
		return nil, err
	}
	set := option.NewSet(options)
	perSecond := int64(set.Number("rowsPerSecond", 1, 1))
	if set.Number("numPartitions", 1, 1); perSecond > maxRate {
		set.Invalid("rowsPerSecond", "at most "+strconv.Itoa(maxRate))
	}
	if err := set.Done("rate"); err != nil || in.describing {
		return emptyTable(rateKind, rateFields), err
	}
	at, err := in.claim(rateKind, rateKind, rateKind)
	if err != nil {
		return nil, err
	}
	now, _ := endOf(in, site, func() (int64, error) { return time.Now().UnixMicro(), nil })
	// A trigger fires each second.
	second := func(context.Context) (string, error) { return strconv.FormatInt(time.Now().Unix(), 10), nil }
	schedule.Saw(ctx, schedule.Source{Key: rateKind, Mark: strconv.FormatInt(time.UnixMicro(now).Unix(), 10), Probe: second})
	p := ratePosition{Start: now, PerSecond: perSecond}
	if at.Rate != nil {
		p = *at.Rate
	}
	if p.PerSecond != perSecond {
		p = ratePosition{Start: p.timeOf(p.Next), Base: p.Next, PerSecond: perSecond, Next: p.Next}
	}
	rows := int(min(p.dueAt(now)-p.Next, rateBatchRows))
	times, values := make([]int64, rows), make([]int64, rows)
	for i := range rows {
		times[i], values[i], p.Next = p.timeOf(p.Next), p.Next, p.Next+1
	}
	in.hasRows, at.Rate = in.hasRows || rows > 0, &p
	return exec.MemoryTable(rateKind, rateFields, &vector.Batch{Len: rows, Cols: []*vector.Vector{vector.Of(types.Timestamp, times...), vector.Of(types.BigInt, values...)}}), nil
}
