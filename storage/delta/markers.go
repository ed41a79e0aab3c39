package delta

import (
	"maps"
	"slices"
	"time"
)

// TransactionVersion returns the last version that an application recorded, unless it has expired.
func (s *Snapshot) TransactionVersion(appID string) (version int64, ok bool) {
	t, ok := s.txns[appID]
	if !ok || s.expired(t, time.Now()) {
		return 0, false
	}
	return t.Version, true
}

func (s *Snapshot) expired(t appTxn, now time.Time) bool {
	text, set := s.metadata.Properties[txnRetentionProperty]
	if !set || isProgress(t.AppID) {
		return false
	}
	retention, ok := parseMillis(text)
	return ok && (t.LastUpdated == nil || *t.LastUpdated <= now.UnixMilli()-retention)
}

// SetTransaction stages a txn action, which makes a commit even if nothing else changes. The commit
// conflicts with any other for that application.
func (s *Snapshot) SetTransaction(appID string, version int64) *Snapshot {
	now := time.Now().UnixMilli()
	next := s.stage()
	next.applyState(&actions{txns: []appTxn{{AppID: appID, Version: version, LastUpdated: &now}}})
	next.staged.appIDs = including(next.staged.appIDs, appID)
	return next
}

// domain returns the configuration of a metadata domain.
func (s *Snapshot) domain(name string) (configuration string, ok bool) {
	d, ok := s.domains[name]
	if !ok || d.Removed {
		return "", false
	}
	return d.Configuration, true
}

// withDomain stages a domain and the feature to which it belongs.
func (s *Snapshot) withDomain(d domainMetadata, feature string) *Snapshot {
	next := s.stage()
	next.applyState(&actions{domains: []domainMetadata{d}})
	next.staged.domains = including(next.staged.domains, d.Domain)
	if !s.supports(feature) {
		next.protocol = next.lowestProtocol(Protocol{MinWriterVersion: namedWriterVersion, WriterFeatures: []string{feature}})
	}
	return next
}

func including(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(slices.Clip(names), name)
}

// withoutDomains clears the domains of a table that is replaced. Row ids go on from where they were.
func (s *Snapshot) withoutDomains() *Snapshot {
	for _, name := range slices.Sorted(maps.Keys(s.domains)) {
		switch d := s.domains[name]; {
		case d.Removed, name == rowTrackingDomain:
		case name == clusteringDomain:
			s = s.withClustering(nil)
		default:
			d.Removed = true
			s = s.withDomain(d, "domainMetadata")
		}
	}
	return s
}
