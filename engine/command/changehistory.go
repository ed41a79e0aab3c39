package command

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

// outcome is what a change did to a table's rows and files.
type outcome struct {
	*exec.ChangeResult
	plan *plan.Change

	filesAdded, bytesAdded, filesRemoved, bytesRemoved, changeFiles int64
	// A vector that replaces another counts as added, removed and updated.
	vectorsAdded, vectorsRemoved, vectorsUpdated int64
}

func newOutcome(planned *plan.Change, result *exec.ChangeResult, before *delta.Snapshot, w *txn.Write) *outcome {
	o := &outcome{ChangeResult: result, plan: planned, filesRemoved: int64(len(result.Removed)), vectorsAdded: int64(len(result.Deleted))}
	o.changeFiles = int64(len(w.ChangeFiles()))
	for _, file := range w.Files() {
		o.filesAdded, o.bytesAdded = o.filesAdded+1, o.bytesAdded+file.Size
	}
	for _, number := range result.Removed {
		file := before.File(number)
		o.bytesRemoved, o.vectorsRemoved = o.bytesRemoved+file.Size, o.vectorsRemoved+min(file.Deleted, 1)
	}
	for number := range result.Deleted {
		o.vectorsUpdated += min(before.File(number).Deleted, 1)
	}
	o.vectorsRemoved += o.vectorsUpdated
	return o
}

func (o *outcome) count(effect plan.Effect) (rows int64) {
	for i, count := range o.Counts {
		if o.plan.Effects[i] == effect {
			rows += count
		}
	}
	return rows
}

func (o *outcome) affected() int64 {
	return o.count(plan.Deletes) + o.count(plan.Updates) + o.count(plan.Inserts)
}

// timed spells metrics for the log, and adds the times that the steps took.
func (o *outcome) timed(metrics map[string]int64) map[string]string {
	metrics["scanTimeMs"], metrics["rewriteTimeMs"] = o.ScanTime.Milliseconds(), o.RewriteTime.Milliseconds()
	metrics["executionTimeMs"] = (o.ScanTime + o.RewriteTime).Milliseconds()
	return metricTexts(metrics)
}

func metricTexts(counts map[string]int64) map[string]string {
	texts := make(map[string]string, len(counts))
	for name, count := range counts {
		texts[name] = strconv.FormatInt(count, 10)
	}
	return texts
}

// metrics are those of DELETE and UPDATE, which differ in their name for the affected rows.
func (o *outcome) metrics(affected string) map[string]string {
	return o.timed(map[string]int64{
		affected: o.affected(), "numCopiedRows": o.Copied, "numAddedChangeFiles": o.changeFiles,
		"numAddedFiles": o.filesAdded, "numAddedBytes": o.bytesAdded, "numRemovedFiles": o.filesRemoved, "numRemovedBytes": o.bytesRemoved,
		"numDeletionVectorsAdded": o.vectorsAdded, "numDeletionVectorsRemoved": o.vectorsRemoved, "numDeletionVectorsUpdated": o.vectorsUpdated,
	})
}

func (o *outcome) truncateMetrics() map[string]string {
	return metricTexts(map[string]int64{"numRemovedFiles": o.filesRemoved, "numDeletedRows": o.affected(), "executionTimeMs": o.ScanTime.Milliseconds()})
}

func (o *outcome) replaceMetrics() map[string]string {
	return metricTexts(map[string]int64{
		"numFiles": o.filesAdded, "numOutputRows": o.Added + o.Copied, "numOutputBytes": o.bytesAdded,
		"numRemovedFiles": o.filesRemoved, "numRemovedBytes": o.bytesRemoved,
		"numDeletedRows": o.affected(), "numCopiedRows": o.Copied, "numAddedChangeFiles": o.changeFiles,
		"numDeletionVectorsAdded": o.vectorsAdded, "numDeletionVectorsRemoved": o.vectorsRemoved, "numDeletionVectorsUpdated": o.vectorsUpdated,
	})
}

func (o *outcome) mergeMetrics(s *ast.Merge) map[string]string {
	var by [ast.NotMatchedBySource + 1][plan.Inserts + 1]int64
	for i, clause := range s.Clauses {
		by[clause.Match][o.plan.Effects[i]] += o.Counts[i]
	}
	return o.timed(map[string]int64{
		"numSourceRows": o.plan.SourceRows.Load(), "numOutputRows": o.count(plan.Updates) + o.count(plan.Inserts) + o.Copied,
		"numTargetRowsInserted": o.count(plan.Inserts), "numTargetRowsUpdated": o.count(plan.Updates),
		"numTargetRowsDeleted": o.count(plan.Deletes), "numTargetRowsCopied": o.Copied,
		"numTargetRowsMatchedUpdated": by[ast.Matched][plan.Updates], "numTargetRowsMatchedDeleted": by[ast.Matched][plan.Deletes],
		"numTargetRowsNotMatchedBySourceUpdated": by[ast.NotMatchedBySource][plan.Updates],
		"numTargetRowsNotMatchedBySourceDeleted": by[ast.NotMatchedBySource][plan.Deletes],

		"numTargetFilesAdded": o.filesAdded, "numTargetBytesAdded": o.bytesAdded,
		"numTargetFilesRemoved": o.filesRemoved, "numTargetBytesRemoved": o.bytesRemoved, "numTargetChangeFilesAdded": o.changeFiles,
		"numTargetDeletionVectorsAdded": o.vectorsAdded, "numTargetDeletionVectorsRemoved": o.vectorsRemoved,
		"numTargetDeletionVectorsUpdated": o.vectorsUpdated,
		// The source streams into the join, and is not stored first.
		"materializeSourceTimeMs": 0,
	})
}

// loggedCondition is a condition for a table's history. A subquery in it may hold the login for a source.
func loggedCondition(x *ast.StoredExpr) string { return parser.RedactDefinition(x.Text) }

func whereParameters(where *ast.StoredExpr) map[string]string {
	conditions := []string{}
	if where != nil {
		conditions = append(conditions, loggedCondition(where))
	}
	return map[string]string{"predicate": jsonText(conditions)}
}

func mergeParameters(s *ast.Merge) map[string]string {
	type clause struct {
		Predicate  string `json:"predicate,omitempty"`
		ActionType string `json:"actionType"`
	}
	parameters := whereParameters(s.On)
	for match, name := range []string{ast.Matched: "matchedPredicates", ast.NotMatched: "notMatchedPredicates", ast.NotMatchedBySource: "notMatchedBySourcePredicates"} {
		clauses := []clause{}
		for _, written := range s.Clauses {
			if written.Match != ast.MergeMatch(match) {
				continue
			}
			c := clause{ActionType: strings.ToLower(written.Action)}
			if written.Condition != nil {
				c.Predicate = loggedCondition(written.Condition)
			}
			clauses = append(clauses, c)
		}
		parameters[name] = jsonText(clauses)
	}
	return parameters
}

// jsonText spells a parameter of the history as JSON, in which < and > stay readable.
func jsonText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings, and lists, maps and structs of them
	return strings.TrimSuffix(text.String(), "\n")
}

// metricsOf names the values of a row of BIGINTs for the history.
func metricsOf(row Row, names ...string) map[string]string {
	metrics := map[string]int64{}
	for i, name := range names {
		metrics[name], _ = row[i].(int64)
	}
	return metricTexts(metrics)
}
