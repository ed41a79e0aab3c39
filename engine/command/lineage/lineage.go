// Package lineage remembers which tables and columns each committed write was made from.
package lineage

import (
	"context"
	"time"
)

// Keeper is a server's own Log, or the Shared one of several.
type Keeper interface {
	// Prepare returns a function that records a commit of w, and a key that equal writes share.
	Prepare(w *Write, by Origin) (key string, record func())
	// Read returns the events that are kept, oldest first. The caller must not change their writes.
	Read(context.Context) ([]Event, error)
	// Close ends the recording.
	Close()
}

// The types of a Dataset. Their text is stored.
const (
	Table            = "TABLE"
	View             = "VIEW"
	Path             = "PATH"
	MaterializedView = "MATERIALIZED_VIEW"
	StreamingTable   = "STREAMING_TABLE"
)

// Dataset is something that is read or written, as it was named at the time.
type Dataset struct {
	Type string `json:"type"`
	// Name and ID are those of its catalog entry, if it has one.
	Name []string `json:"name,omitempty"`
	ID   string   `json:"id,omitempty"`
	// Path is empty for a view and for a managed table.
	Path string `json:"path,omitempty"`
}

// Source is a dataset that a write read.
type Source struct {
	Dataset
	// Indirect says that only a view or function of the catalog named it.
	Indirect bool `json:"indirect,omitempty"`
	// Columns pairs its columns with the target's columns that are computed from them.
	Columns [][2]string `json:"columns,omitempty"`
}

// Write is all that the runs of one statement have in common.
type Write struct {
	Target  Dataset  `json:"target"`
	Sources []Source `json:"sources,omitempty"`
	User    string   `json:"user,omitempty"`
	// Pipeline names the pipeline that wrote, if one did.
	Pipeline string `json:"pipeline,omitempty"`
}

// Origin is what made one commit.
type Origin struct {
	// Statement is its id in the query history.
	Statement string `json:"statement,omitempty"`
	// Run is the id of the refresh that wrote, if one did.
	Run string `json:"run,omitempty"`
}

// Event is one commit of a Write.
type Event struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	Origin
	Write *Write `json:"-"`
}
