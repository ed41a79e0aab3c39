package txn

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
)

const intentFormat = 1

// intent is the catalog's record of a joint commit. From when it is stored until it is cleared, the
// transaction is committed although the tables' logs may not show it yet.
type intent struct {
	Format int    `json:"format"`
	Parts  []part `json:"parts"`
	// Lone says that its one part is all of the transaction. It ends no epoch, and cannot be left half done.
	Lone bool `json:"lone,omitempty"`
}

// part is one table's share of a joint commit.
type part struct {
	// Table is an id. Name is only for messages.
	Table string `json:"table"`
	Name  string `json:"name"`
	delta.Promise
}

// joint is a commit of several managed tables, or of one and the catalog.
type joint struct {
	intent
	id string
	// created has the ids of the tables that appear with it.
	created []string

	mu       sync.Mutex
	finished bool
	// lost is why a lone commit did not reach its log after all.
	lost error
	// logged says that every part is in its log, although the intent may still be stored.
	logged atomic.Bool
	// unsure says that the catalog could not tell whether it had stored the intent.
	unsure atomic.Bool
	// broken is set if another engine's commit keeps a part out of its log.
	broken atomic.Pointer[sqlerr.Error]
}

func newJoint(lone bool) *joint {
	return &joint{id: uuid.NewString(), intent: intent{Format: intentFormat, Lone: lone}}
}

func decodeJoint(id string, record []byte) (*joint, error) {
	j := &joint{id: id}
	err := json.Unmarshal(record, &j.intent)
	if j.Format > intentFormat {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "CATALOG_FORMAT_TOO_NEW",
			"The catalog has an unfinished commit in format %d, and this release of deltasql reads formats up to %d.", j.Format, intentFormat).
			WithHint("Use the release that wrote it, or a later one.")
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.DamagedData, "CATALOG_DAMAGED", "The catalog's record of an unfinished commit cannot be read: %w.", err)
	}
	return j, nil
}

// firstVersions has the first version of each table that can hold the commit.
func (j *joint) firstVersions() map[string]int64 {
	versions := map[string]int64{}
	for _, id := range j.created {
		versions[id] = 0
	}
	for _, p := range j.Parts {
		versions[p.Table] = p.Version
	}
	return versions
}

func (co *Coordinator) nextMarker() int64 {
	co.mu.Lock()
	defer co.mu.Unlock()
	co.marker = max(co.marker+1, time.Now().UnixMicro())
	return co.marker
}

// register makes the users of j's tables wait for it, or finish it.
func (co *Coordinator) register(j *joint) {
	co.mu.Lock()
	defer co.mu.Unlock()
	for id := range j.firstVersions() {
		co.pending[id] = j
	}
}

func (co *Coordinator) unregister(j *joint) {
	co.mu.Lock()
	defer co.mu.Unlock()
	for id := range j.firstVersions() {
		if co.pending[id] == j {
			delete(co.pending, id)
		}
	}
}

// publish shows j to the statements that start from now on. A shared catalog has done that already.
func (co *Coordinator) publish(j *joint) {
	if !co.catalog.IsShared() {
		co.mu.Lock()
		defer co.mu.Unlock()
		co.endEpoch(j.firstVersions(), 0)
	}
}

// finish puts each part in its log and clears the intent, or else marks j as broken. It returns the
// versions that it wrote, by location. It is the server's duty, so no statement's context governs it.
func (co *Coordinator) finish(j *joint) (written map[string]int64, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.finished {
		return nil, nil
	}
	ctx := context.Background()
	if j.unsure.Load() {
		stored, err := co.catalog.Intents(ctx)
		if err != nil {
			return nil, unfinished(err)
		}
		if j.finished = stored[j.id] == nil; j.finished {
			co.unregister(j)
			return nil, nil
		}
		j.unsure.Store(false)
	}
	written, conflicts := map[string]int64{}, map[string]error{}
	for _, p := range j.Parts {
		version, err := co.logs.Fulfil(ctx, co.location(p.Table), p.Promise)
		if err == nil && version < 0 {
			err = co.checkReachable(ctx, p)
		}
		switch {
		case err == nil:
			written[co.location(p.Table)] = version
		case sqlerr.From(err).State == sqlerr.SerializationFailure:
			conflicts[p.Table] = err
		default:
			return nil, unfinished(err)
		}
	}
	j.logged.Store(len(conflicts) == 0)
	broken := len(conflicts) > 0 && !j.Lone
	if broken {
		j.broken.Store(j.explain(conflicts))
	} else if stored, err := co.clearIntent(ctx, j); err != nil {
		return nil, unfinished(err)
	} else if len(conflicts) > 0 {
		j.lost = loss(conflicts[j.Parts[0].Table], stored)
	}
	j.finished = true
	if co.publish(j); !broken {
		co.unregister(j)
	}
	return written, nil
}

// loss is the conflict, unless another server has ended the intent: the log may have been cleaned since.
func loss(conflict error, stored bool) error {
	if stored {
		return conflict
	}
	return inDoubt("The commit may not have happened.", conflict)
}

func inDoubt(what string, cause error) error {
	return sqlerr.New(sqlerr.OutcomeUnknown, "DELTA_COMMIT_OUTCOME_UNKNOWN", "%s %s", what, sqlerr.From(cause).Message).
		WithHint("Look at DESCRIBE HISTORY before writing the rows again.")
}

func unfinished(cause error) error {
	return sqlerr.New(sqlerr.IOError, "UNFINISHED_COMMIT", "A committed transaction on this table cannot be written to its tables' logs yet: %w", delta.CauseOfDoubt(cause)).
		WithHint("Nothing is lost. Each use of the table tries again.")
}

func (j *joint) explain(conflicts map[string]error) *sqlerr.Error {
	var lacking, causes, undo []string
	for _, p := range j.Parts {
		if err := conflicts[p.Table]; err != nil {
			lacking, causes = append(lacking, p.Name), append(causes, sqlerr.From(err).Message)
		} else {
			undo = append(undo, fmt.Sprintf("RESTORE %s TO VERSION AS OF %d", p.Name, p.Version-1))
		}
	}
	advice := fmt.Sprintf("To repair this, run ABANDON COMMIT ON %s, and then make the missing change again", lacking[0])
	if undo != nil {
		advice += ", or undo the rest with " + strings.Join(undo, " and ")
	}
	return sqlerr.New("55000", "BROKEN_COMMIT", "Another engine wrote %s in the middle of a transaction's commit, so that transaction's change "+
		"is missing there, and all of its tables refuse writes. %s %s.", strings.Join(lacking, " and "), strings.Join(causes, " "), advice)
}

// Abandon gives up the missing parts of the broken commit that a table belongs to, so that all of
// that commit's tables can be written again. It takes effect at once.
func (t *Txn) Abandon(ctx context.Context, location string) error {
	id := t.catalog.ManagedID(location)
	if err := t.awaitDecided(ctx, location); err != nil {
		return err
	}
	leave, err := t.enter(ctx, id, shared)
	if err != nil {
		return err
	}
	defer leave()
	j, _ := t.state(id)
	if j == nil || j.broken.Load() == nil {
		return sqlerr.New("55000", "NO_BROKEN_COMMIT", "The table at %s has no broken commit.", location)
	}
	if _, err := t.clearIntent(ctx, j); err != nil {
		return err
	}
	t.unregister(j)
	return nil
}
