package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// The fields that addType and removeType have in the same places.
const (
	pathField = iota
	partitionValuesField
	sizeField
	timeField
	dataChangeField
	tagsField
	statsField
	vectorField
	baseRowIDField
	rowCommitVersionField
	// ownField is clusteringProvider in an add, and extendedFileMetadata in a remove.
	ownField
)

func field(name string, t *types.Type) types.Field { return types.Field{Name: name, Type: t} }

// Actions have these types in checkpoints, and file actions in memory too.
var (
	stringMap  = types.Map(types.String, types.String)
	stringList = types.Array(types.String)

	addType    = fileActionType("modificationTime", field("clusteringProvider", types.String))
	removeType = fileActionType("deletionTimestamp", field("extendedFileMetadata", types.Boolean))
	vectorType = types.Struct(
		field("storageType", types.String), field("pathOrInlineDv", types.String), field("offset", types.Int),
		field("sizeInBytes", types.Int), field("cardinality", types.BigInt))
	metadataType = types.Struct(
		field("id", types.String), field("name", types.String), field("description", types.String),
		field("format", types.Struct(field("provider", types.String), field("options", stringMap))),
		field("schemaString", types.String), field("partitionColumns", stringList),
		field("configuration", stringMap), field("createdTime", types.BigInt))
	protocolType = types.Struct(
		field("minReaderVersion", types.Int), field("minWriterVersion", types.Int),
		field("readerFeatures", stringList), field("writerFeatures", stringList))
	txnType    = types.Struct(field("appId", types.String), field("version", types.BigInt), field("lastUpdated", types.BigInt))
	domainType = types.Struct(field("domain", types.String), field("configuration", types.String), field("removed", types.Boolean))
)

func fileActionType(time string, own types.Field) *types.Type {
	return types.Struct(
		field("path", types.String), field("partitionValues", stringMap), field("size", types.BigInt),
		field(time, types.BigInt), field("dataChange", types.Boolean), field("tags", stringMap),
		field("stats", types.String), field("deletionVector", vectorType), field("baseRowId", types.BigInt),
		field("defaultRowCommitVersion", types.BigInt), own)
}

type appTxn struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated *int64 `json:"lastUpdated,omitempty"`
}

type domainMetadata struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

// actions gathers one commit, or several in order.
type actions struct {
	protocol      *Protocol
	metadata      *Metadata
	txns          []appTxn
	domains       []domainMetadata
	adds, removes *vector.Builder
	// changeFiles takes the cdc actions, as adds, unless it is nil.
	changeFiles *vector.Builder
	// commitEnds holds the numbers of adds and of removes at the end of each commit.
	commitEnds  [][2]int
	blindAppend bool
	// timestamp is the last commit's in-commit timestamp, if positive.
	timestamp int64
	// txnID is that of the last commitInfo, or "".
	txnID string
}

func newActions() *actions {
	return &actions{adds: vector.NewBuilder(nil, addType, 0), removes: vector.NewBuilder(nil, removeType, 0)}
}

// newActionsWithChanges also gathers the cdc actions.
func newActionsWithChanges() *actions {
	a := newActions()
	a.changeFiles = vector.NewBuilder(nil, addType, 0)
	return a
}

// eachAction walks the lines of a commit.
func eachAction(commit []byte, visit func(name, body []byte) error) error {
	if len(bytes.TrimSpace(commit)) == 0 {
		return errors.New("it is empty")
	}
	number := 0
	for line := range bytes.Lines(commit) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		it := jsonscan.Object(line)
		for it.Next() {
			if jsonscan.IsNull(it.Value) {
				continue
			}
			if err := visit(it.Key, it.Value); err != nil {
				return fmt.Errorf("line %d, action %s: %w", number, it.Key, err)
			}
		}
		if err := it.Err(); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

// read takes in one action. Unknown ones are ignored, as the protocol demands.
func (a *actions) read(name, body []byte) error {
	switch string(name) {
	case "add":
		return appendFromJSON(a.adds, addType, body)
	case "remove":
		return appendFromJSON(a.removes, removeType, body)
	case "cdc":
		if a.changeFiles != nil {
			return appendFromJSON(a.changeFiles, addType, body)
		}
	case "metaData":
		a.metadata = &Metadata{}
		return json.Unmarshal(body, a.metadata)
	case "protocol":
		a.protocol = &Protocol{}
		return json.Unmarshal(body, a.protocol)
	case "txn":
		a.txns = append(a.txns, appTxn{})
		return json.Unmarshal(body, &a.txns[len(a.txns)-1])
	case "domainMetadata":
		a.domains = append(a.domains, domainMetadata{})
		return json.Unmarshal(body, &a.domains[len(a.domains)-1])
	case "commitInfo":
		a.blindAppend = string(jsonscan.Find(body, "isBlindAppend")) == "true"
		a.timestamp = parseCount(jsonscan.Find(body, "inCommitTimestamp"))
		a.txnID = string(jsonscan.AppendText(nil, jsonscan.Find(body, "txnId")))
	}
	return nil
}

func (a *actions) commitStart(commit int) [2]int {
	if commit == 0 {
		return [2]int{}
	}
	return a.commitEnds[commit-1]
}

// checkReconciled makes sure that the last file read has one action for a logical file, since the
// order of its lines means nothing.
func (a *actions) checkReconciled(location string) error {
	start, seen := a.commitStart(len(a.commitEnds)-1), map[fileKey]bool{}
	for kind, b := range []*vector.Builder{a.adds, a.removes} {
		seg := segment{location: location, actions: b.Vector()}
		for row := start[kind]; row < b.Len(); row++ {
			if seen[seg.key(row)] {
				return fmt.Errorf("it stands in for a missing commit, but has several actions for the file %s", seg.path(row))
			}
			seen[seg.key(row)] = true
		}
	}
	return nil
}

// endCommit checks the file actions that were read since the last call.
func (a *actions) endCommit() error {
	start := a.commitStart(len(a.commitEnds))
	a.commitEnds = append(a.commitEnds, [2]int{a.adds.Len(), a.removes.Len()})
	for kind, b := range []*vector.Builder{a.adds, a.removes} {
		if b.Len() > start[kind] {
			if err := checkFileActions(b.Vector(), start[kind]); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkFileActions looks at the rows of a flat vector from one on.
func checkFileActions(v *vector.Vector, from int) error {
	paths, vectors := v.Children[pathField], v.Children[vectorField]
	for row := from; row < v.Len; row++ {
		switch {
		case !v.Valid.Has(row):
		case !paths.Valid.Has(row):
			return errors.New("a file action has no path")
		case vectors.Valid.Has(row) && !isWholeDescriptor(vectors, row):
			return fmt.Errorf("the deletion vector of the file %s is not fully described", paths.Str(row))
		}
	}
	return nil
}
