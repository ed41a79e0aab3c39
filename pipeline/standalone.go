package pipeline

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/pipeline/schedule"
	"github.com/deltasql/deltasql/sqlerr"
)

// CheckStandalone refuses a dataset that only its pipeline can refresh or change.
func CheckStandalone(e *catalog.Entry) error {
	switch {
	case e.PipelineID != "":
		return sqlerr.New(sqlerr.WrongObjectType, "DATASET_OWNED_BY_PIPELINE", "%s belongs to a pipeline, and only its pipeline may write to it.", e.Name).
			WithHint("Change the pipeline's definition, and use REFRESH PIPELINE.")
	case e.Dataset != nil && e.Dataset.Inactive:
		return sqlerr.New(sqlerr.WrongObjectType, "DATASET_INACTIVE", "%s has left its pipeline, so nothing refreshes it.", e.Name).
			WithHint("Declare it again, in a pipeline or with CREATE OR REFRESH.")
	}
	return nil
}

func (s *Service) refreshStored(ctx context.Context, e *catalog.Entry, r Request) error {
	if err := CheckStandalone(e); err != nil {
		return err
	}
	d, err := Load(e)
	if err != nil {
		return err
	}
	if err := s.refreshAlone(ctx, &refresh{dataset: d, entry: e, full: r.Full}, ownerOf(e), r); err != nil {
		return sqlerr.From(err).At(0) // the position is in another statement's text
	}
	return nil
}

// Create declares a dataset outside any pipeline, and refreshes it. The definition takes effect with the
// first rows, so after an error before those the name stands for what it did. admit is shown what has the name
// once no other refresh can change that, if anything has, and reports whether to go on.
func (s *Service) Create(ctx context.Context, d *Dataset, creator Owner, r Request, admit func(existing *catalog.Entry) (bool, error)) error {
	if _, err := schedule.Declare(d.Schedule, nil); err != nil {
		return err
	}
	ctx, release, err := s.acquire(ctx, d.Name)
	if err != nil {
		return err
	}
	defer release()
	existing, err := s.cfg.Catalog.Begin().Get(ctx, d.Name)
	if err != nil {
		return err
	}
	if existing != nil {
		if proceed, err := admit(existing); !proceed {
			return err
		}
		if err := checkSuccession(d, existing, ""); err != nil {
			return err
		}
		if creator = ownerOf(existing); !d.Table.Replace && !existing.Dataset.Inactive {
			if err := d.addStoredFlows(existing.Dataset); err != nil {
				return err
			}
		}
	}
	return catalog.Blame(ctx, s.refreshAlone(ctx, &refresh{dataset: d, entry: existing, declares: true, full: d.Table.Replace}, creator, r))
}

func (s *Service) refreshAlone(ctx context.Context, job *refresh, owner Owner, r Request) error {
	u, err := s.newUpdate(owner, r)
	if err != nil {
		return err
	}
	defer u.close()
	job.update = u
	ctx, end := u.track(ctx, strings.ToUpper(job.dataset.noun()), job.dataset.Name, false)
	defer func() { end(err) }()
	u.log.start(r, false)
	u.log.belongTo(job.entry)
	err = job.run(ctx)
	u.finish(ctx, err)
	return err
}

// checkSuccession refuses to let d, of that pipeline or none, take over what has its name.
func checkSuccession(d *Dataset, existing *catalog.Entry, pipelineID string) error {
	switch stored := existing.Dataset; {
	case existing.PipelineID != pipelineID && existing.PipelineID != "":
		return sqlerr.New(sqlerr.DuplicateTable, "DATASET_OWNED_BY_PIPELINE", "%s belongs to another pipeline, and only its pipeline may write to it.", existing.Name)
	case stored == nil, existing.PipelineID != pipelineID && !stored.Inactive:
		return sqlerr.New(sqlerr.DuplicateTable, "TABLE_OR_VIEW_ALREADY_EXISTS", "The %s %s cannot be made, because another table or view has that name.", d.noun(), d.Name).
			WithHint("Drop or rename that one first.")
	case stored.Streaming != d.Streaming:
		return sqlerr.New(sqlerr.WrongObjectType, "CANNOT_CHANGE_DATASET_TYPE", "%s is a %s, and cannot become a %s.", d.Name, nounOf(existing), d.noun()).
			WithHint("Drop it first, or choose another name.")
	}
	return existing.CheckDefinition()
}
