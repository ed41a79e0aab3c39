package exec

import (
	"context"
	"math"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	// Estimates come from at most this many files.
	sampledFiles = 256
	// guessedRowBytes sizes a table whose files don't say how many rows they have.
	guessedRowBytes = 64
)

func (t *fileTable) Rows() float64 {
	share := 1.0
	if t.only != nil {
		share = float64(len(t.only)) / float64(max(t.NumFiles(), 1))
	}
	if rows := t.NumRows(); rows != skip.Unknown {
		return share * float64(rows)
	}
	return share * float64(t.SizeInBytes()) / guessedRowBytes
}

func (t *fileTable) Stats(ctx context.Context, field int) plan.ColumnStats {
	if t.whole != nil {
		return sampleStats(t.whole.Stats(ctx, field), t.whole.Rows())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	stats, ok := t.stats[field]
	if ok || field < 0 {
		return stats
	}
	f := t.Fields()[field]
	if t.NumFiles() == 0 || f.Type.IsNested() {
		return stats
	}
	if bounds := t.Bounds(skip.Column{Path: []string{f.Name}, Type: f.Type.Unbounded()}); bounds != nil {
		stats = summarize(bounds)
	}
	if t.IsPartitionColumn(f.Name) {
		stats.Distinct = t.distinctPartitions(f.Name)
	} else if stored := t.StoredPath([]string{f.Name}); f.Type.Kind == types.KindString && t.Rows() > 1 && stored != nil {
		// A file that can't be opened fails the scan, with a better message than planning could give.
		if file, err := t.firstFooter(ctx); err == nil {
			stats.Distinct = float64(file.DistinctHint(ctx, stored[0]))
		}
	}
	if t.stats == nil {
		t.stats = map[int]plan.ColumnStats{}
	}
	t.stats[field] = stats
	return stats
}

// sampleStats describes a few rows of a table by the values that they are drawn from. By their own
// few values, a join on them would seem to match the whole of the other side.
func sampleStats(whole plan.ColumnStats, rows float64) plan.ColumnStats {
	if whole.Distinct == 0 && whole.HasRange {
		whole.Distinct = min(whole.Max-whole.Min+1, rows)
	} else if whole.Distinct == 0 {
		whole.Distinct = rows
	}
	return whole
}

func summarize(b *skip.Bounds) plan.ColumnStats {
	stats := plan.ColumnStats{Min: math.Inf(1), Max: math.Inf(-1)}
	var nulls, rows int64
	for i := 0; i < b.Min.Len; i += 1 + b.Min.Len/sampledFiles {
		low, hasLow := plan.Position(b.Min, i)
		high, hasHigh := plan.Position(b.Max, i)
		if hasLow && hasHigh {
			stats.Min, stats.Max, stats.HasRange = min(stats.Min, low), max(stats.Max, high), true
		}
		if b.Nulls[i] != skip.Unknown && b.Rows[i] != skip.Unknown {
			nulls, rows = nulls+b.Nulls[i], rows+b.Rows[i]
		}
	}
	stats.NullFraction = float64(nulls) / float64(max(rows, 1))
	return stats
}

func (t *fileTable) distinctPartitions(column string) float64 {
	values, err := t.PartitionValues(column)
	if err != nil {
		return 0
	}
	seen := map[string]bool{}
	for i := 0; i < values.Len; i += 1 + values.Len/sampledFiles {
		seen[string(vector.AppendKey(nil, values, i))] = true
	}
	return float64(len(seen))
}
