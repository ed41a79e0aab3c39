package delta

import (
	"maps"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

const (
	timestampsVersionProperty = "delta.inCommitTimestampEnablementVersion"
	timestampsTimeProperty    = "delta.inCommitTimestampEnablementTimestamp"
)

// draft is a commit that has no version yet. What depends on the commits before it, such as row ids
// and its time, is settled anew for each attempt.
type draft struct {
	table          *Snapshot
	info           commitInfo
	added, removed *fileSet
	adds           []draftAdd
	changes        []AddFile
	dataChange     bool
	// readAll says that the commit depends on every row of the table.
	readAll bool

	// committedMark is the log's high-water mark of row ids, and mark the highest id that is in use.
	committedMark, mark int64
	// previous is the time of the last commit.
	previous time.Time
	// contested says that a put was told that the version sentAs is taken, perhaps by itself, and that
	// this commit has not been read since.
	contested bool
	sentAs    int64
}

type draftAdd struct {
	*segment
	row        int
	dataChange bool
	// rows is known only where row ids are assigned.
	rows int64
}

func (s *Snapshot) draft(opts CommitOptions) (*draft, error) {
	st, base := s.staged, s.Base()
	d := &draft{
		table: s, dataChange: !s.onlyRearranges(), readAll: opts.ReadTable || st.read, previous: base.committed,
		// A file that was removed and then brought back has not changed.
		added: st.added.minus(st.removed), removed: st.removed.minus(st.added),
		committedMark: highWaterMark(base.domains[rowTrackingDomain]),
	}
	if st.rearranged && d.dataChange && d.removed.count > 0 && s.appendOnly() {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "DELTA_CANNOT_MODIFY_APPEND_ONLY",
			"One transaction cannot both add rows to the table at %s and rewrite its files, because its property %s is true.",
			s.location, appendOnlyProperty).WithHint("Run OPTIMIZE by itself.")
	}
	for seg, row := range d.added.all {
		d.adds = append(d.adds, draftAdd{segment: seg, row: row, dataChange: d.dataChange})
	}
	d.info = s.commitInfo(opts.Operation, s.version < 0 || !d.readAll && !st.narrowed && d.removed.count == 0)
	if !d.dataChange && !s.redefined() {
		d.info.IsolationLevel = snapshotIsolation
	}
	if s.TracksRows() {
		d.info.Tags = map[string]string{"delta.rowTracking.preserved": "true"}
	}
	return d, nil
}

// follow takes note of a commit that won the race.
func (d *draft) follow(winner *actions, file stamp) {
	for _, domain := range winner.domains {
		if domain.Domain == rowTrackingDomain {
			d.committedMark = max(d.committedMark, highWaterMark(domain))
		}
	}
	if d.previous = file.ModTime; winner.timestamp > 0 {
		d.previous = time.UnixMilli(winner.timestamp)
	}
}

func (d *draft) encode(version int64) []byte {
	s, info := d.table, d.info
	info.Timestamp = time.Now().UnixMilli()
	if s.uses("inCommitTimestamp") {
		info.Timestamp = max(info.Timestamp, d.previous.UnixMilli()+1)
		info.InCommitTimestamp = info.Timestamp
	}
	out := appendAction(nil, "commitInfo", info)
	if s.protocol != s.Base().protocol {
		out = appendAction(out, "protocol", s.protocol)
	}
	if s.redefined() {
		out = appendAction(out, "metaData", s.metadataAt(version, info.Timestamp))
	}
	for _, id := range s.staged.appIDs {
		out = appendAction(out, "txn", s.txns[id])
	}
	for _, name := range s.staged.domains {
		if name != rowTrackingDomain {
			out = appendAction(out, "domainMetadata", s.domains[name])
		}
	}
	return d.appendFiles(out, version)
}

// metadataAt records since when a table has in-commit timestamps, unless it has always had them.
func (s *Snapshot) metadataAt(version, timestamp int64) *Metadata {
	m, base := *s.metadata, s.Base()
	m.Properties = maps.Clone(m.Properties)
	for key, now := range map[string]int64{timestampsVersionProperty: version, timestampsTimeProperty: timestamp} {
		switch delete(m.Properties, key); {
		case version == 0 || !s.uses("inCommitTimestamp"):
		case !base.uses("inCommitTimestamp"):
			m.Properties[key] = strconv.FormatInt(now, 10)
		case base.metadata.Properties[key] != "":
			m.Properties[key] = base.metadata.Properties[key]
		}
	}
	return &m
}

func (d *draft) appendFiles(out []byte, version int64) []byte {
	flags := map[bool][]byte{false: []byte("false"), true: []byte("true")}
	replace := map[int][]byte{dataChangeField: flags[d.dataChange]}
	removes := vector.NewBuilder(nil, removeType, d.removed.count)
	for seg, row := range d.removed.all {
		copyAction(removes, seg, row, replace)
	}
	adds := vector.NewBuilder(nil, addType, len(d.adds))
	assigns, mark := d.table.assignsRowIDs(), max(d.mark, d.committedMark)
	for _, add := range d.adds {
		clear(replace)
		if replace[dataChangeField] = flags[add.dataChange]; assigns && !add.hasRowIDs(add.row) {
			mark = add.assignRowIDs(replace, mark, version)
		}
		copyAction(adds, add.segment, add.row, replace)
	}
	if assigns && mark > d.committedMark {
		out = appendAction(out, "domainMetadata", highWaterDomain(mark))
	}
	changes := vector.NewBuilder(nil, addType, len(d.changes))
	for _, f := range d.changes {
		appendChangeFile(changes, f)
	}
	out = appendFileActions(out, "remove", removes.Vector())
	out = appendFileActions(out, "add", adds.Vector())
	return appendFileActions(out, "cdc", changes.Vector())
}
