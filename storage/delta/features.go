package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

type feature struct {
	// read and write say which sides of the feature are honoured.
	read, write bool
	// bindsReaders marks a feature that is listed for readers as well as writers.
	bindsReaders bool
	// legacyWriter is the first writer version that implies the feature, or 0.
	legacyWriter int
	// needs names a feature that must be listed with this one.
	needs string
	// active reports whether a table's metadata puts the feature to use.
	active func(*Snapshot) bool
}

// features is the one table of what is honoured. A feature that is not here is refused.
var features = map[string]feature{
	"appendOnly":          {write: true, legacyWriter: 2, active: enabledBy(appendOnlyProperty)},
	"invariants":          {write: true, legacyWriter: 2, active: fieldHas(types.InvariantKey)},
	"checkConstraints":    {write: true, legacyWriter: 3, active: hasConstraints},
	"changeDataFeed":      {write: true, legacyWriter: 4, active: enabledBy(changeFeedProperty)},
	"generatedColumns":    {write: true, legacyWriter: 4, active: fieldHas(types.GenerationKey)},
	"columnMapping":       {read: true, write: true, bindsReaders: true, legacyWriter: 5, active: wantsMapping},
	"identityColumns":     {write: true, legacyWriter: 6, active: fieldHas(types.IdentityStartKey)},
	"allowColumnDefaults": {write: true, active: fieldHas(types.DefaultKey)},
	"timestampNtz":        {read: true, write: true, bindsReaders: true, active: hasType(types.KindTimestampNTZ)},
	"domainMetadata":      {write: true},
	"vacuumProtocolCheck": {read: true, write: true, bindsReaders: true},
	"inCommitTimestamp":   {write: true, active: enabledBy(inCommitTimestampsProperty)},
	"icebergCompatV1":     {write: true, active: enabledBy(icebergV1Property)},
	"icebergCompatV2":     {write: true, active: enabledBy(icebergV2Property)},
	"variantType":         {read: true, write: true, bindsReaders: true, active: hasType(types.KindVariant)},
	"variantType-preview": {read: true, write: true, bindsReaders: true, active: hasType(types.KindVariant)},
	// Writers are free not to shred.
	"variantShredding":            {read: true, write: true, bindsReaders: true, needs: "variantType", active: enabledBy(shreddingProperty)},
	"variantShredding-preview":    {read: true, write: true, bindsReaders: true},
	"typeWidening-preview":        {read: true, write: true, bindsReaders: true},
	"typeWidening":                {read: true, write: true, bindsReaders: true, active: enabledBy(typeWideningProperty)},
	"deletionVectors":             {read: true, write: true, bindsReaders: true, active: enabledBy(deletionVectorsProperty)},
	"v2Checkpoint":                {read: true, write: true, bindsReaders: true, active: wantsV2Checkpoints},
	"rowTracking":                 {write: true, needs: "domainMetadata", active: enabledBy(rowTrackingProperty)},
	"clustering":                  {write: true, needs: "domainMetadata"},
	"materializePartitionColumns": {write: true},
	// Databricks' first form of clustering, which likewise binds no writer to cluster what it adds.
	"liquid": {write: true, needs: "domainMetadata"},
}

// supports reports whether the protocol names or implies a feature.
func (s *Snapshot) supports(name string) bool {
	return s.protocol != nil && slices.Contains(s.protocol.Features(), name)
}

// uses reports whether a feature is supported and, if it can be turned off, turned on.
func (s *Snapshot) uses(name string) bool {
	active := features[name].active
	return s.protocol != nil && (active == nil || active(s)) && s.supports(name)
}

func enabledBy(property string) func(*Snapshot) bool {
	return func(s *Snapshot) bool { return strings.EqualFold(s.metadata.Properties[property], "true") }
}

func hasType(kind types.Kind) func(*Snapshot) bool {
	return func(s *Snapshot) bool { return types.Struct(s.fields...).Contains(kind) }
}

func fieldHas(key string) func(*Snapshot) bool {
	var has func(types.Field) bool
	has = func(f types.Field) bool { return f.Metadata[key] != nil || slices.ContainsFunc(f.Type.Fields, has) }
	return func(s *Snapshot) bool { return slices.ContainsFunc(s.fields, has) }
}

func hasConstraints(s *Snapshot) bool {
	for key := range s.metadata.Properties {
		if IsCheckKey(key) {
			return true
		}
	}
	return false
}

func hasMappingMode(s *Snapshot) bool {
	mode := s.metadata.Properties[mappingModeProperty]
	return mode != "" && !strings.EqualFold(mode, "none")
}

// wantsMapping leaves off a mode that the table had without the feature: its files are read by the
// columns' own names, and would turn to NULLs under any others.
func wantsMapping(s *Snapshot) bool {
	base := s.Base()
	dormant := s.staged != nil && !s.staged.replaced && base.metadata != nil && hasMappingMode(base) && !base.MapsColumns()
	return hasMappingMode(s) && !dormant
}

func wantsV2Checkpoints(s *Snapshot) bool {
	return strings.EqualFold(s.metadata.Properties[checkpointPolicyProperty], "v2")
}

func (s *Snapshot) checkReadable() error {
	if s.protocol.MinReaderVersion > namedReaderVersion {
		return s.refuseProtocol("reader", s.protocol.MinReaderVersion, namedReaderVersion)
	}
	if err := s.checkFeatures("read", s.protocol.readerFeatures(), func(f feature) bool { return f.read }); err != nil {
		return err
	}
	if s.schemaErr != nil {
		return s.schemaErr
	}
	if err := s.checkMapping(); err != nil {
		return err
	}
	return s.checkTypeChanges()
}

// CheckWritable refuses, by the feature's name, a table whose rules for writers cannot be honoured.
func (s *Snapshot) CheckWritable() error {
	switch {
	case s.protocol == nil:
		return nil
	case s.protocol.MinWriterVersion > namedWriterVersion:
		return s.refuseProtocol("writer", s.protocol.MinWriterVersion, namedWriterVersion)
	}
	return s.checkFeatures("write", s.protocol.Features(), func(f feature) bool { return f.write })
}

func (s *Snapshot) checkFeatures(verb string, names []string, honoured func(feature) bool) error {
	var refused []string
	for _, name := range names {
		if !honoured(features[name]) {
			refused = append(refused, name)
		}
	}
	if refused == nil {
		return nil
	}
	return sqlerr.New("56038", "DELTA_UNSUPPORTED_FEATURES_FOR_"+strings.ToUpper(verb),
		"deltasql cannot %s the table at %s, because it needs unsupported table features: %s.", verb, s.location, strings.Join(refused, ", "))
}

func (s *Snapshot) refuseProtocol(role string, needed, known int) error {
	return sqlerr.New("KD004", "DELTA_INVALID_PROTOCOL_VERSION",
		"The protocol of the table at %s needs %s version %d, and deltasql supports up to %d.", s.location, role, needed, known)
}

// hideUnsupportedRules takes generation and identity from the columns of a table whose protocol lacks
// the feature. Early writers copied them from other tables, and their rows do not follow them.
func (s *Snapshot) hideUnsupportedRules() {
	if s.protocol == nil || s.metadata == nil || s.schemaErr != nil {
		return
	}
	s.fields, _ = parseSchema(s.metadata.SchemaString) // anew, since the protocol may have risen
	generates, counts := s.supports("generatedColumns"), s.supports("identityColumns")
	for _, f := range s.fields {
		maps.DeleteFunc(f.Metadata, func(key string, _ any) bool {
			return !generates && key == types.GenerationKey || !counts && strings.HasPrefix(key, "delta.identity.")
		})
	}
}
