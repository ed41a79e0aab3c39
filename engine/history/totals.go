package history

import (
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
)

// The types of statement that the server starts itself.
const (
	Refresh = "REFRESH"
	Flow    = "FLOW"
)

const otherType = "OTHER"

// typesByWord gives a statement's type by its first word. The types are few, since they label metrics.
var typesByWord = func() map[string]string {
	const families = `SELECT WITH VALUES TABLE FROM, INSERT, UPDATE, DELETE, MERGE, TRUNCATE, COPY, CREATE REPLACE, ALTER COMMENT, DROP,
		GRANT, REVOKE, SHOW, DESCRIBE DESC, EXPLAIN, SET RESET, USE, BEGIN START, COMMIT END, ROLLBACK ABORT, DECLARE, FETCH MOVE,
		EXECUTE, REFRESH, OPTIMIZE REORG, VACUUM, RESTORE, ANALYZE ANALYSE`
	byWord := map[string]string{}
	for family := range strings.SplitSeq(families, ",") {
		words := strings.Fields(family)
		for _, word := range words {
			byWord[word] = words[0]
		}
	}
	return byWord
}()

// TypeOf gives the statement_type of a statement, whose tree is nil if its text could not be parsed.
func TypeOf(tree ast.Statement, text string, dialect ast.Dialect) string {
	// These can start with WITH.
	switch tree.(type) {
	case *ast.QueryStatement:
		return "SELECT"
	case *ast.Insert:
		return "INSERT"
	case *ast.Update:
		return "UPDATE"
	case *ast.Delete:
		return "DELETE"
	case *ast.Merge:
		return "MERGE"
	}
	for first := range parser.Lexemes(text[:min(len(text), maxTextBytes)], dialect) {
		if kind := typesByWord[strings.ToUpper(first.Text)]; kind != "" && first.Kind == parser.Word {
			return kind
		}
		break
	}
	return otherType
}

// Kind is what statements are counted by.
type Kind struct{ Type, Status string }

// durationBounds are the upper ends of the buckets of durations, in seconds.
var durationBounds = [...]float64{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800}

// Durations is a histogram.
type Durations struct {
	Count   uint64
	Seconds float64
	buckets [len(durationBounds) + 1]uint64
}

// AtMost gives, for each bound in seconds, the number of durations up to it.
func (d *Durations) AtMost() map[float64]uint64 {
	counts, sum := map[float64]uint64{}, uint64(0)
	for i, bound := range durationBounds {
		sum += d.buckets[i]
		counts[bound] = sum
	}
	return counts
}

// Totals are sums over all statements that have ended since the server started, kept or not.
type Totals struct {
	Running    int
	Statements map[Kind]uint64
	Durations  Durations

	ProducedRows, ReadRows, WrittenRows int64
	// Conflicts counts the lost races, and Retries those after which the statement was run again.
	Conflicts, Retries int64
}

func newTotals() Totals { return Totals{Statements: map[Kind]uint64{}} }

func (t *Totals) count(r *Run) {
	o := r.outcome.Load()
	t.Statements[Kind{r.kind, o.status}]++
	bucket, _ := slices.BinarySearch(durationBounds[:], o.duration.Seconds())
	t.Durations.buckets[bucket]++
	t.Durations.Count++
	t.Durations.Seconds += o.duration.Seconds()
	t.ProducedRows += r.produced.Load()
	t.ReadRows += r.profile.Work().ReadRows
	t.WrittenRows += r.written(o)
	t.Retries += r.retries.Load()
	if t.Conflicts += r.retries.Load(); o.state == sqlerr.SerializationFailure {
		t.Conflicts++
	}
}

// Totals returns the present sums.
func (h *History) Totals() Totals {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.totals
	t.Running, t.Statements = len(h.running), maps.Clone(t.Statements)
	return t
}
