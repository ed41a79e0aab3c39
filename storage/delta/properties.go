package delta

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types/datetime"
)

const (
	appendOnlyProperty         = "delta.appendOnly"
	autoCompactProperty        = "delta.autoOptimize.autoCompact"
	checkpointIntervalProperty = "delta.checkpointInterval"
	checkpointPolicyProperty   = "delta.checkpointPolicy"
	deletionVectorsProperty    = "delta.enableDeletionVectors"
	inCommitTimestampsProperty = "delta.enableInCommitTimestamps"
	indexedColumnsProperty     = "delta.dataSkippingNumIndexedCols"
	isolationLevelProperty     = "delta.isolationLevel"
	jsonStatsProperty          = "delta.checkpoint.writeStatsAsJson"
	logCleanupProperty         = "delta.enableExpiredLogCleanup"
	logRetentionProperty       = "delta.logRetentionDuration"
	materializeProperty        = "delta.enableMaterializePartitionColumnsFeature"
	minReaderProperty          = "delta.minReaderVersion"
	minWriterProperty          = "delta.minWriterVersion"
	shreddingProperty          = "delta.enableVariantShredding"
	compressionProperty        = "delta.parquet.compression.codec"
	statsColumnsProperty       = "delta.dataSkippingStatsColumns"
	structStatsProperty        = "delta.checkpoint.writeStatsAsStruct"
	targetFileSizeProperty     = "delta.targetFileSize"
	tombstoneRetentionProperty = "delta.deletedFileRetentionDuration"
	typeWideningProperty       = "delta.enableTypeWidening"
	txnRetentionProperty       = "delta.setTransactionRetentionDuration"

	constraintPrefix = "delta.constraints."
	featurePrefix    = "delta.feature."

	serializable      = "Serializable"
	writeSerializable = "WriteSerializable"
	snapshotIsolation = "SnapshotIsolation"
)

// valueRule is what a property's value may be.
type valueRule struct {
	wanted string
	allows func(string) bool
	// choices, unless nil, are the values as they are stored: not every reader ignores case.
	choices []string
}

func oneOf(values ...string) valueRule {
	allows := func(value string) bool { return slices.ContainsFunc(values, sameName(value)) }
	return valueRule{wanted: strings.Join(values, " or "), allows: allows, choices: values}
}

func between(low, high int) valueRule {
	return valueRule{wanted: "an integer from " + strconv.Itoa(low) + " to " + strconv.Itoa(high), allows: func(value string) bool {
		n, err := strconv.Atoi(value)
		return err == nil && n >= low && n <= high
	}}
}

var (
	anyText  = valueRule{wanted: "text", allows: func(string) bool { return true }}
	boolean  = oneOf("true", "false")
	codecs   = oneOf("snappy", "zstd", "gzip", "none", "uncompressed")
	duration = valueRule{wanted: "an interval without months or years, such as 'interval 7 days'", allows: func(value string) bool {
		_, ok := parseMillis(value)
		return ok
	}}
)

// properties are the delta.* keys that a new table may have. Those that turn on a feature are
// then judged by the table of features; those that tune maintenance bind whoever runs it.
var properties = map[string]valueRule{
	appendOnlyProperty:                                  boolean,
	checkpointIntervalProperty:                          between(1, math.MaxInt32),
	inCommitTimestampsProperty:                          boolean,
	indexedColumnsProperty:                              between(-1, math.MaxInt32),
	isolationLevelProperty:                              oneOf(serializable, writeSerializable),
	minReaderProperty:                                   between(1, namedReaderVersion),
	minWriterProperty:                                   between(1, namedWriterVersion),
	statsColumnsProperty:                                anyText,
	tombstoneRetentionProperty:                          duration,
	autoCompactProperty:                                 oneOf("true", "false", "auto", "legacy"),
	"delta.tuneFileSizesForRewrites":                    boolean,
	targetFileSizeProperty:                              byteSize,
	"delta.autoOptimize.optimizeWrite":                  boolean,
	jsonStatsProperty:                                   boolean,
	structStatsProperty:                                 boolean,
	checkpointPolicyProperty:                            oneOf("classic", "v2"),
	"delta.checkpointRetentionDuration":                 duration,
	mappingModeProperty:                                 oneOf("none", "name", "id"),
	changeFeedProperty:                                  boolean,
	deletionVectorsProperty:                             boolean,
	logCleanupProperty:                                  boolean,
	icebergV1Property:                                   boolean,
	icebergV2Property:                                   boolean,
	rowTrackingProperty:                                 boolean,
	rowsSuspendedProperty:                               boolean,
	rowIDColumnProperty:                                 anyText,
	rowVersionColumnProperty:                            anyText,
	timestampsVersionProperty:                           anyText,
	timestampsTimeProperty:                              anyText,
	maxColumnIDProperty:                                 between(0, math.MaxInt32),
	materializeProperty:                                 boolean,
	typeWideningProperty:                                boolean,
	logRetentionProperty:                                duration,
	txnRetentionProperty:                                duration,
	"delta.randomizeFilePrefixes":                       boolean,
	"delta.randomPrefixLength":                          between(1, math.MaxInt32),
	"delta.compatibility.symlinkFormatManifest.enabled": oneOf("false"),
	shreddingProperty:                                   boolean,
	compressionProperty:                                 codecs,
	"delta.parquet.format.version":                      oneOf("1.0.0"),
}

// checkProperties returns the properties to store, and apart from them what they ask of the protocol.
func checkProperties(given map[string]string) (stored map[string]string, asked Protocol, err error) {
	stored = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value, lower := given[key], strings.ToLower(key)
		name, rule := key, anyText
		switch {
		case strings.HasPrefix(lower, featurePrefix):
			name, rule = spelledAsIn(features, key[len(featurePrefix):]), oneOf("supported", "enabled")
			asked.WriterFeatures, asked.MinWriterVersion = append(asked.WriterFeatures, name), namedWriterVersion
		case strings.HasPrefix(lower, "delta.") && !strings.HasPrefix(lower, constraintPrefix):
			name = spelledAsIn(properties, key)
			if rule = properties[name]; rule.allows == nil {
				return nil, asked, sqlerr.New("F0000", "DELTA_UNKNOWN_CONFIGURATION", "The table property %s is unknown or not supported.%s",
					key, sqlerr.Suggest(key, slices.Sorted(maps.Keys(properties))))
			}
		}
		if !rule.allows(value) {
			return nil, asked, sqlerr.New(sqlerr.InvalidParameterValue, "DELTA_INVALID_TABLE_PROPERTY_VALUE",
				"The table property %s must be %s, not %q.", key, rule.wanted, value)
		}
		switch version, _ := strconv.Atoi(value); {
		case name == minReaderProperty:
			asked.MinReaderVersion = version
		case name == minWriterProperty:
			asked.MinWriterVersion = max(asked.MinWriterVersion, version)
		case strings.HasPrefix(lower, featurePrefix):
		case rule.choices != nil:
			stored[name] = rule.choices[slices.IndexFunc(rule.choices, sameName(value))]
		default:
			stored[name] = value
		}
	}
	return stored, asked, nil
}

// spelledAsIn returns the key that equals name but for case, or else name.
func spelledAsIn[T any](known map[string]T, name string) string {
	for key := range known {
		if strings.EqualFold(key, name) {
			return key
		}
	}
	return name
}

func parseMillis(text string) (int64, bool) {
	interval, _, err := datetime.ParseInterval(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval "), nil)
	millis := int64(interval.Days)*(24*time.Hour).Milliseconds() + interval.Micros/1000
	return millis, err == nil && interval.Months == 0 && millis >= 0
}

func (s *Snapshot) checkpointInterval() int64 {
	if n := parseCount([]byte(s.metadata.Properties[checkpointIntervalProperty])); n > 0 {
		return n
	}
	return 10
}

// compression is the codec that the table asks for, or "" for the default, which also stands in for one that we cannot write.
func (s *Snapshot) compression() string {
	if codec := s.metadata.Properties[compressionProperty]; codecs.allows(codec) {
		return codec
	}
	return ""
}

func (s *Snapshot) isolationLevel() string {
	if strings.EqualFold(s.metadata.Properties[isolationLevelProperty], serializable) {
		return serializable
	}
	return writeSerializable
}

// tombstoneCutoff is the time in milliseconds before which removed files may be forgotten.
func (s *Snapshot) tombstoneCutoff(now time.Time) int64 {
	text, set := s.metadata.Properties[tombstoneRetentionProperty]
	if !set {
		text = "7 days"
	}
	if retention, ok := parseMillis(text); ok {
		return now.UnixMilli() - retention
	}
	return 0
}

var byteSize = valueRule{wanted: "a size above 0, such as 1048576 or '128mb'", allows: func(value string) bool {
	_, ok := ParseSize(value)
	return ok
}}

// ParseSize reads a positive number of bytes, perhaps with a unit such as k, mb or g.
func ParseSize(text string) (bytes int64, ok bool) {
	text = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "b")
	shift := 0
	if text != "" {
		if unit := strings.IndexByte("kmgt", text[len(text)-1]); unit >= 0 {
			text, shift = text[:len(text)-1], 10*(unit+1)
		}
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 60-shift)
	if err != nil || n <= 0 {
		return 0, false
	}
	return n << shift, true
}

// TargetFileSize is the size of file that the table asks of OPTIMIZE, or 0.
func (s *Snapshot) TargetFileSize() int64 {
	size, _ := ParseSize(s.metadata.Properties[targetFileSizeProperty])
	return size
}

// AsksForAutoCompaction reports whether the table wants its small files compacted after writes.
func (s *Snapshot) AsksForAutoCompaction() bool {
	value := cmp.Or(s.metadata.Properties[autoCompactProperty], s.metadata.Properties["delta.autoOptimize"])
	if value == "" {
		// A stream makes many small commits, so a streaming table asks unless it says otherwise.
		return slices.ContainsFunc(s.ProgressKeys(), func(key string) bool { return strings.HasPrefix(key, FlowKeyPrefix) })
	}
	return !strings.EqualFold(value, "false")
}

// CheckKey is the table property that holds the CHECK constraint of a name.
func CheckKey(name string) string { return constraintPrefix + name }

// IsCheckKey reports whether a table property holds a CHECK constraint.
func IsCheckKey(key string) bool {
	return len(key) >= len(constraintPrefix) && strings.EqualFold(key[:len(constraintPrefix)], constraintPrefix)
}

// CheckName is the name of the constraint under a key for which IsCheckKey holds.
func CheckName(key string) string { return key[len(constraintPrefix):] }
