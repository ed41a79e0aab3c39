// Package pipeline refreshes datasets, which are materialized views and streaming tables, one at a time
// or as a pipeline, and keeps their event logs.
package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

// Text is a statement with all that its meaning depends on.
type Text struct {
	*catalog.View
	// Settings are those that its pipeline has changed.
	Settings map[string]string

	// file and line say where it starts in its pipeline.
	file string
	line int
}

// Dataset is a materialized view or a streaming table as it is declared.
type Dataset struct {
	*ast.CreateDataset
	Name  catalog.Name
	Text  Text
	Flows []*Flow
}

// Flow is one of the ways in which rows reach a dataset.
type Flow struct {
	*ast.Flow
	// Name is empty for the dataset's own flow.
	Name string
	text Text

	// own is its statement, unless it is part of the dataset's.
	own *ast.CreateFlow
}

// Key is the flow's progress key. Any more that it needs start with Key and a slash.
func (f *Flow) Key() string {
	return delta.FlowKeyPrefix + strings.ReplaceAll(strings.ToLower(f.Name), "/", "%2F")
}

// NewDataset returns the dataset that a statement declares.
func NewDataset(name catalog.Name, s *ast.CreateDataset, text Text) *Dataset {
	d := &Dataset{CreateDataset: s, Name: name, Text: text}
	if s.Flow != nil {
		d.Flows = append(d.Flows, &Flow{Flow: s.Flow, text: text})
	}
	return d
}

// AddFlow gives the dataset the flow that a statement declares.
func (d *Dataset) AddFlow(s *ast.CreateFlow, text Text) (*Flow, error) {
	if !d.Streaming {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "INVALID_FLOW_TARGET", "A flow needs a streaming table, and %s is a materialized view.", d.Name)
	}
	if slices.ContainsFunc(d.Flows, func(f *Flow) bool { return strings.EqualFold(f.Name, s.Name) }) {
		return nil, sqlerr.New(sqlerr.DuplicateObject, "FLOW_ALREADY_EXISTS", "The streaming table %s already has a flow %s.", d.Name, types.Quote(d.flowName(s.Name))).
			WithHint("Give each flow a name of its own with CREATE FLOW.")
	}
	f := &Flow{Flow: s.Flow, Name: s.Name, text: text, own: s}
	d.Flows = append(d.Flows, f)
	return f, nil
}

// RemoveFlow reports whether CREATE FLOW had made one of that name.
func (d *Dataset) RemoveFlow(name string) bool {
	before := len(d.Flows)
	d.Flows = slices.DeleteFunc(d.Flows, func(f *Flow) bool { return f.own != nil && strings.EqualFold(f.Name, name) })
	return len(d.Flows) < before
}

func (d *Dataset) flowName(name string) string {
	if name == "" {
		return d.Name.Dotted()
	}
	return name
}

// Load reads the dataset that a table's entry holds.
func Load(e *catalog.Entry) (*Dataset, error) {
	if err := e.CheckDefinition(); err != nil {
		return nil, err
	}
	create, err := parseStored[*ast.CreateDataset](e.Dataset.Create)
	if err != nil {
		return nil, err
	}
	d := NewDataset(e.Name, create, Text{View: e.Dataset.Create})
	return d, d.addStoredFlows(e.Dataset)
}

func (d *Dataset) addStoredFlows(stored *catalog.Dataset) error {
	for _, text := range stored.Flows {
		s, err := parseStored[*ast.CreateFlow](text)
		if err != nil {
			return err
		}
		if _, err := d.AddFlow(s, Text{View: text}); err != nil {
			return err
		}
	}
	return nil
}

func parseStored[T ast.Statement](text *catalog.View) (none T, err error) {
	statements, err := parser.Parse(text.SQL, ast.DialectNamed(text.Dialect))
	if err != nil {
		return none, sqlerr.From(err).At(0)
	}
	if len(statements) == 1 {
		if s, ok := statements[0].(T); ok {
			return s, nil
		}
	}
	return none, sqlerr.New(sqlerr.DamagedData, "CATALOG_DAMAGED", "The stored statement %.100q declares no dataset or flow.", text.SQL)
}

// Stored is what Load reads.
func (d *Dataset) Stored() *catalog.Dataset {
	stored := &catalog.Dataset{Version: catalog.DefinitionVersion, Streaming: d.Streaming, Private: d.Private, Create: d.Text.View}
	for _, f := range d.Flows {
		if f.own != nil {
			stored.Flows = append(stored.Flows, f.text.View)
		}
	}
	return stored
}

// Script is the statements of a dataset that Load has read, with the full name that it has now.
func (d *Dataset) Script() string {
	named := func(text string, at ast.Pos, written string) string {
		return text[:at-1] + d.Name.Dotted() + text[int(at)-1+len(written):]
	}
	script := named(d.Text.SQL, d.Table.Name.Pos, d.NameText)
	for _, f := range d.Flows {
		if f.own != nil {
			script += ";\n" + named(f.text.SQL, f.own.Target.Pos, f.own.TargetText)
		}
	}
	return script + "\n"
}

// KindOf is ast.MaterializedView or ast.StreamingTable for a dataset's entry, and else empty.
func KindOf(e *catalog.Entry) string {
	if e == nil || e.Dataset == nil {
		return ""
	}
	return kind(e.Dataset.Streaming)
}

func kind(streaming bool) string {
	if streaming {
		return ast.StreamingTable
	}
	return ast.MaterializedView
}

func (d *Dataset) noun() string { return strings.ToLower(kind(d.Streaming)) }

// fingerprint changes with the statement that declares the table.
func (d *Dataset) fingerprint() string {
	text, _ := json.Marshal([]any{d.Text.View, d.Text.Settings}) // only strings and booleans
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

func nounOf(e *catalog.Entry) string {
	if e.Dataset == nil {
		return string(e.Kind)
	}
	return strings.ToLower(KindOf(e))
}
