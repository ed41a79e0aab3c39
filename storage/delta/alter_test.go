package delta

import (
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/types"
)

func TestATableWithoutColumnsHasAListOfThem(t *testing.T) {
	if got := must(Absent("/t").Define(Definition{})).metadata.SchemaString; got != `{"type":"struct","fields":[]}` {
		t.Fatal(got)
	}
}

func TestChoicesAreStoredAsOtherEnginesSpellThem(t *testing.T) {
	s := must(Absent("/t").Define(withProperties(idTable, mappingModeProperty, "NAME", appendOnlyProperty, "TRUE", "owner", "ME")))
	def := s.Definition()
	def.Properties[isolationLevelProperty], def.Properties["delta.checkpointPolicy"] = "serializable", "V2"
	got := must(s.Alter(def)).metadata.Properties
	for key, want := range map[string]string{
		mappingModeProperty: "name", appendOnlyProperty: "true", "owner": "ME", isolationLevelProperty: "Serializable", "delta.checkpointPolicy": "v2",
	} {
		if got[key] != want {
			t.Errorf("%s is %s", key, got[key])
		}
	}
}

// Some writers set the mode without the protocol, and the files then have the columns' own names.
func TestAlterWakesNoMappingThatTheProtocolLacks(t *testing.T) {
	for _, fields := range [][]types.Field{{mapped("id", 1, types.BigInt)}, idTable.Fields} {
		s := must(openLines(t, `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`, metadataLine(fields, map[string]string{mappingModeProperty: byName})))
		for _, change := range [][2]string{{"owner", "me"}, {"delta.enableDeletionVectors", "true"}, {mappingModeProperty, unmapped}} {
			def := s.Definition()
			def.Properties[change[0]] = change[1]
			next, err := s.Alter(def)
			if err != nil || next.StoredField(fields[0]).Name != "id" || next.metadata.SchemaString != s.metadata.SchemaString {
				t.Errorf("setting %s changed how the column is found: %v", change[0], err)
			}
		}
	}
}

func TestUserDefinedTypesOutliveChangesOfOtherColumns(t *testing.T) {
	const point = `{"type":"udt","class":"a.Point","sqlType":{"type":"array","elementType":"double","containsNull":false}}`
	schema := `{"type":"struct","fields":[{"name":"id","type":"long","nullable":true,"metadata":{}},{"name":"at","type":` + point + `,"nullable":true,"metadata":{}}]}`
	s := must(openLines(t, protocolLine("timestampNtz"), `{"metaData":`+jsonText(Metadata{ID: "x", SchemaString: schema})+`}`))
	grown := must(s.Evolve(append(slices.Clip(s.fields), field("more", types.Int))))
	for _, next := range []*Snapshot{grown, grown.WithMarks(grown.fields)} {
		if !strings.Contains(next.metadata.SchemaString, point) {
			t.Error(next.metadata.SchemaString)
		}
	}
	def := s.Definition()
	def.Fields[1].Type = types.Array(types.Double)
	if got := must(s.Alter(def)).metadata.SchemaString; strings.Contains(got, "udt") {
		t.Errorf("a type that was changed is still %s", got)
	}
}
