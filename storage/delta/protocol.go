package delta

import (
	"maps"
	"slices"
	"strings"
)

// Protocol is what a table demands of its readers and writers.
type Protocol struct {
	MinReaderVersion int      `json:"minReaderVersion"`
	MinWriterVersion int      `json:"minWriterVersion"`
	ReaderFeatures   []string `json:"readerFeatures,omitzero"`
	WriterFeatures   []string `json:"writerFeatures,omitzero"`
}

// From these versions on, a protocol lists its features by name.
const (
	namedReaderVersion = 3
	namedWriterVersion = 7
)

// Features lists, in name order, the features that p names or that its versions imply.
func (p *Protocol) Features() []string {
	names := slices.Concat(p.readerFeatures(), p.WriterFeatures)
	for name, f := range features {
		if f.legacyWriter > 0 && f.legacyWriter <= p.MinWriterVersion && p.MinWriterVersion < namedWriterVersion &&
			(!f.bindsReaders || p.MinReaderVersion > 1) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *Protocol) readerFeatures() []string {
	if p.MinReaderVersion == 2 {
		return []string{"columnMapping"}
	}
	return p.ReaderFeatures
}

func (p *Protocol) covers(other *Protocol) bool {
	have := p.Features()
	return !slices.ContainsFunc(other.Features(), func(name string) bool { return !slices.Contains(have, name) })
}

// lowestProtocol returns a protocol that covers the present one, what the metadata uses and what was asked for.
func (s *Snapshot) lowestProtocol(asked Protocol) *Protocol {
	old := s.protocol
	if old == nil {
		old = &Protocol{MinReaderVersion: 1, MinWriterVersion: 2}
	}
	p := &Protocol{
		MinReaderVersion: max(old.MinReaderVersion, asked.MinReaderVersion),
		MinWriterVersion: max(old.MinWriterVersion, asked.MinWriterVersion),
	}
	needed := slices.Concat(old.Features(), asked.Features())
	for _, name := range slices.Sorted(maps.Keys(features)) {
		if f := features[name]; f.active != nil && f.active(s) && !strings.HasSuffix(name, "-preview") && !slices.Contains(needed, name+"-preview") {
			needed = append(needed, name)
		}
	}
	if enabledBy(materializeProperty)(s) {
		needed = append(needed, "materializePartitionColumns")
	}
	for _, name := range needed {
		if other := features[name].needs; other != "" {
			needed = append(needed, other)
		}
	}
	slices.Sort(needed)
	needed = slices.Compact(needed)
	forReaders := []string{}
	for _, name := range needed {
		f := features[name]
		reader, writer := 2, f.legacyWriter
		if writer == 0 {
			reader, writer = namedReaderVersion, namedWriterVersion
		}
		p.MinWriterVersion = max(p.MinWriterVersion, writer)
		if f.bindsReaders {
			p.MinReaderVersion = max(p.MinReaderVersion, reader)
			forReaders = append(forReaders, name)
		}
	}
	if p.MinReaderVersion == namedReaderVersion {
		p.ReaderFeatures, p.MinWriterVersion = forReaders, namedWriterVersion
	}
	if p.MinWriterVersion == namedWriterVersion {
		p.WriterFeatures = append([]string{}, needed...)
	}
	if sameJSON(p, s.protocol) {
		return s.protocol
	}
	return p
}
