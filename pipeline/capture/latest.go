package capture

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/types"
)

const (
	tombstoneProperty    = "pipelines.cdc.tombstoneGCThresholdInSeconds"
	defaultTombstoneLife = 48 * time.Hour
)

// latestFields are the state of type 1, which holds no values. Of a key's rows, that with the highest
// arrival counts. seq is its newest event, deleted_at when that was applied if it is a delete, and cleared
// its newest delete. A value was last set at seq if same#, or else at at#, or else at cleared.
func (b *batch) latestFields() []types.Field {
	return slices.Concat(shortFields(b.keys, "k#", nil),
		[]types.Field{{Name: "seq", Type: b.sequence}, {Name: "arrival", Type: types.BigInt}, {Name: "deleted_at", Type: types.BigInt}, {Name: "cleared", Type: b.sequence}},
		shortFields(b.all, "same#", types.Boolean), shortFields(b.all, "at#", b.sequence))
}

// applyLatest is type 1: each value is that of the newest event that sets it, and a delete sets them all to NULL.
func (b *batch) applyLatest(ctx context.Context) error {
	now := time.Now()
	life, err := tombstoneLife(b.target.Writing().Snapshot)
	if err != nil {
		return err
	}
	unexpired := fmt.Sprintf("(deleted_at IS NULL OR deleted_at > %d)", now.Add(-life).UnixMicro())
	if err := b.openSide("state", b.latestFields(), b.state.files); err != nil {
		return err
	}
	events, err := b.afterTruncation(ctx)
	if err != nil {
		return err
	}
	keys, err := b.hold(ctx, "newest", b.newest(events))
	if err != nil {
		return err
	}
	if _, err := b.hold(ctx, "merged", b.merged(unexpired, now)); err != nil {
		return err
	}
	if err := b.saveLatest(ctx, keys, unexpired); err != nil {
		return err
	}
	clauses := "WHEN MATCHED AND s.deleted_at IS NOT NULL THEN DELETE"
	if len(b.all) > 0 {
		clauses += " WHEN MATCHED THEN UPDATE SET " + strings.Join(slices.Concat(
			each(b.given, "@ = IF(s.takes#, s.v#, t.@)"), each(b.others, "@ = IF(s.takes#, NULL, t.@)")), ", ")
	}
	clauses += fmt.Sprintf(" WHEN NOT MATCHED AND s.deleted_at IS NULL THEN INSERT (%s%s) VALUES (%s%s)",
		list(b.keys, "@"), more(b.given, "@"), list(b.keys, "s.k#"), more(b.given, "IF(s.takes#, s.v#, NULL)"))
	return b.merge(ctx, "(SELECT * FROM merged WHERE newer"+strings.Join(each(b.all, " OR takes#"), "")+")", b.sameKeys("t.@", "s.k#"), clauses)
}

// newest sums up each key's events. at# is when a value was last set, or NULL.
func (b *batch) newest(events string) string {
	rows := fmt.Sprintf("SELECT %s, seq, arrival, kind = %d AS deleted %s FROM %s", b.keyList(), deletes, more(b.given, "IF(kind = 0, v#, NULL) AS v#"), events)
	summary := fmt.Sprintf(`SELECT *, max(IF(deleted, seq, NULL)) OVER (PARTITION BY %[1]s) AS cleared %[2]s FROM (%[3]s)
		QUALIFY row_number() OVER (PARTITION BY %[1]s ORDER BY seq DESC, arrival DESC) = 1`, b.keyList(), more(b.given, "seq AS at#"), rows)
	if b.clause.IgnoreNullUpdates {
		summary = fmt.Sprintf(`SELECT %[1]s, max(seq) AS seq, max_by(deleted, place) AS deleted, max(IF(deleted, seq, NULL)) AS cleared %[2]s
			FROM (SELECT *, row_number() OVER (PARTITION BY %[1]s ORDER BY seq, arrival) AS place FROM (%[3]s)) GROUP BY %[1]s`, b.keyList(),
			more(b.given, "max_by(v#, IF(deleted OR v# IS NOT NULL, place, NULL)) AS v#, max(IF(deleted OR v# IS NOT NULL, seq, NULL)) AS at#"), rows)
	}
	return fmt.Sprintf("SELECT * %s FROM (%s)", more(b.others, "cleared AS at#"), summary)
}

// merged compares newest with the state. takes# says that the batch's value wins.
func (b *batch) merged(unexpired string, now time.Time) string {
	return fmt.Sprintf(`WITH
		found AS (SELECT * FROM state s LEFT SEMI JOIN newest n ON %[1]s),
		known AS (SELECT * %[2]s FROM (%[3]s) WHERE %[4]s)
		SELECT %[5]s, greatest(n.seq, s.seq) AS seq, greatest(n.cleared, s.cleared) AS cleared, s.seq IS NULL OR n.seq >= s.seq AS newer,
			CASE WHEN n.seq < s.seq THEN s.deleted_at WHEN n.deleted THEN %[6]dL END AS deleted_at %[7]s %[8]s
		FROM newest n LEFT JOIN known s ON %[1]s`,
		b.sameKeys("s.k#", "n.k#"), more(b.all, "IF(same#, seq, coalesce(at#, cleared)) AS was#"), b.lastArrivals("found"), unexpired,
		list(b.keys, "n.k#"), now.UnixMicro(), more(b.given, "n.v#"),
		more(b.all, "n.at# IS NOT NULL AND (s.was# IS NULL OR n.at# >= s.was#) AS takes#, greatest(n.at#, s.was#) AS at#"))
}

func (b *batch) lastArrivals(state string) string {
	return fmt.Sprintf("SELECT * FROM %s QUALIFY row_number() OVER (PARTITION BY %s ORDER BY arrival DESC) = 1", state, b.keyList())
}

func (b *batch) saveLatest(ctx context.Context, keys int, unexpired string) error {
	fields := b.latestFields()
	if err := b.takeRuns(fields, int64(keys), math.MaxInt64); err != nil {
		return err
	}
	rows := b.lastArrivals(fmt.Sprintf("(SELECT * FROM absorbed UNION ALL SELECT %s, seq, %dL, deleted_at, cleared %s %s FROM merged)",
		b.keyList(), b.state.Events, more(b.all, "at# <=> seq"), more(b.all, "IF(at# <=> seq OR at# <=> cleared, NULL, at#)")))
	// While an older run remains, a tombstone hides its key's row there.
	if len(b.state.Runs) > 0 {
		unexpired = "true"
	}
	return b.addRun(ctx, fields, fmt.Sprintf("SELECT * FROM (%s) WHERE %s ORDER BY %s", rows, unexpired, b.keyList()))
}

// afterTruncation returns the events that no TRUNCATE has overtaken. A new one deletes every known key as of its sequence.
func (b *batch) afterTruncation(ctx context.Context) (events string, err error) {
	w, fields := b.target.Writing(), []types.Field{{Name: "seq", Type: b.sequence}}
	earlier, err := w.SideTable(ctx, truncationKey)
	if err != nil || len(earlier.Files) == 0 && !b.truncates {
		return "events", err
	}
	if err := b.openSide("earlier", fields, earlier.Files); err != nil {
		return "", err
	}
	if _, err := b.hold(ctx, "cut", fmt.Sprintf("SELECT max(seq) AS seq FROM (SELECT seq FROM earlier UNION ALL SELECT seq FROM events WHERE kind = %d)", truncates)); err != nil {
		return "", err
	}
	events = "SELECT * FROM events WHERE seq > (SELECT seq FROM cut)"
	if !b.truncates {
		return "(" + events + ")", nil
	}
	files, err := b.writeSide(ctx, fields, "SELECT seq FROM cut")
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("(%s UNION ALL SELECT %s %s, cut.seq, %d, 0L FROM state, cut)", events, b.keyList(), more(b.given, "NULL"), deletes),
		w.SetSideTable(ctx, truncationKey, delta.SideTable{Files: files})
}

func tombstoneLife(table *delta.Snapshot) (time.Duration, error) {
	text, given := option.NewSet(table.Metadata().Properties).Lookup(tombstoneProperty)
	if !given {
		return defaultTombstoneLife, nil
	}
	seconds, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32)
	if err != nil {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_CONF_VALUE", "%s must be a whole number of seconds up to %d, not '%s'.", tombstoneProperty, uint32(math.MaxUint32), text)
	}
	return time.Duration(seconds) * time.Second, nil
}
