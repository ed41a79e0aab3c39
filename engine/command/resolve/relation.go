package resolve

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
)

// Relation is part of planner.Catalog.
func (s *Scope) Relation(ctx context.Context, ref planner.Ref) (*planner.Relation, error) {
	if relation, err := s.systemRelation(ref); relation != nil || err != nil {
		if relation != nil {
			s.NoteInput(catalog.Name(relation.Name).Dotted(), ref.Within)
		}
		return relation, cmp.Or(err, ref.RefuseOptions())
	}
	o, err := s.follow(ctx, &ref)
	if err == nil && (o.Files == nil || o.Entry != nil) {
		err = ref.RefuseOptions()
	}
	if err != nil {
		return nil, err
	}
	travels := ref.Version != nil || ref.Timestamp != nil
	if travels && (o.IsView() || o.Files != nil) {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.TIME_TRAVEL", "%s is not a Delta table, so it has no versions.", o.Name)
	}
	relation := &planner.Relation{Name: o.Name}
	if o.Entry != nil {
		relation.OID = o.Entry.OID
	}
	switch {
	case o.Files != nil && o.Entry != nil:
		relation.Table, err = s.readFileTable(ctx, o)
	case o.IsView():
		if relation.View, err = bodyOf(o.Entry); err == nil {
			s.expand(relation.View, o)
		}
	case o.Files != nil:
		relation.Table, err = s.ReadFiles(ctx, o.Files.with(ref.Options))
	default:
		var snapshot *delta.Snapshot
		if travels {
			snapshot, err = s.travel(ctx, o.Location, ref)
		} else {
			s.preload(ctx, o.Location)
			snapshot, err = s.Txn.Read(ctx, o.Location)
		}
		if err != nil {
			return nil, s.explainMissing(ctx, o, err)
		}
		if err := CheckHasColumns(o, snapshot); err != nil {
			return nil, err
		}
		if travels {
			relation.Table = s.Runtime.PastDeltaTable(o.Name.Dotted(), snapshot)
		} else {
			relation.Table = s.Runtime.DeltaTable(o.Name.Dotted(), snapshot)
		}
		if s.together == nil {
			s.together = &exec.Together{}
		}
		s.together.Add(relation.Table)
	}
	return relation, err
}

// CheckHasColumns refuses a table that was made without columns, and has been given none.
func CheckHasColumns(o *Object, table *delta.Snapshot) error {
	if len(table.Fields()) > 0 {
		return nil
	}
	return sqlerr.New("428GU", "DELTA_READ_TABLE_WITHOUT_COLUMNS", "The table %s has no columns yet.", o.Name).
		WithHint("It takes them from the first COPY INTO, or from INSERT WITH SCHEMA EVOLUTION.")
}

// systemRelation returns nil unless ref names a system table that no temporary view hides.
func (s *Scope) systemRelation(ref planner.Ref) (*planner.Relation, error) {
	place, visible := s.within(ref.Within)
	if s.System == nil || visible.Views.Get(ref.Name) != nil {
		return nil, nil
	}
	relation, err := s.System.Relation(ref.Name, place)
	if relation != nil && (ref.Version != nil || ref.Timestamp != nil) {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.TIME_TRAVEL", "%s is a system table, so it has no versions.", types.Quote(ref.Name...))
	}
	return relation, err
}

var travelSuffix = regexp.MustCompile(`(?s)^(.+)@(?:[vV](\d{1,18})|(\d{17}))$`)

// follow finds what ref names, for reading.
func (s *Scope) follow(ctx context.Context, ref *planner.Ref) (*Object, error) {
	rights, err := s.rightsWithin(ctx, ref.Within)
	if err != nil {
		return nil, err
	}
	o, err := s.findRef(ctx, ref, rights)
	if err != nil {
		return nil, err
	}
	if o.Entry != nil {
		s.Followed = append(s.Followed, o.Entry.ID)
		if err := s.checkPrivate(rights, o.Entry); err != nil {
			return nil, err
		}
	}
	s.noteRead(o, ref.Within)
	s.noteInputObject(o, ref.Within)
	if err = s.require(ctx, rights, o, access.Select); err == nil && ref.Version == nil && ref.Timestamp == nil {
		s.watch(ctx, o)
	}
	return o, err
}

// findRef moves a suffix such as @v3 into ref, unless that is really part of a table's name or path.
func (s *Scope) findRef(ctx context.Context, ref *planner.Ref, rights *access.Rights) (*Object, error) {
	place, visible := s.within(ref.Within)
	if err := s.meet(ctx, ref, place); err != nil {
		return nil, err
	}
	temp := visible.Views
	o, err := s.object(ctx, ref.Name, place, temp, rights)
	match := travelSuffix.FindStringSubmatch(ref.Name[len(ref.Name)-1])
	switch {
	case match == nil, err == nil && (o.Entry != nil || o.Files != nil), err != nil && !sqlerr.HasClass(err, NotFound):
		return o, err
	case err == nil:
		if _, err := s.Txn.Snapshot(ctx, o.Location); !errors.Is(err, delta.ErrNoTable) && access.Denial(err) == nil {
			return o, err
		}
	}
	if ref.Version != nil || ref.Timestamp != nil {
		return nil, sqlerr.New("42613", "DELTA_UNSUPPORTED_TIME_TRAVEL_MULTIPLE_FORMATS", "%s is given a version or a time twice.", types.Quote(ref.Name...))
	}
	if version, err := strconv.ParseInt(match[2], 10, 64); err == nil {
		ref.Version = &version
	} else if local, err := time.Parse("20060102150405.000", match[3][:14]+"."+match[3][14:]); err == nil {
		ref.Timestamp = new(datetime.FromLocal(local.UnixMicro(), s.Zone))
	} else {
		return nil, sqlerr.New(sqlerr.InvalidDatetimeFormat, "DELTA_INVALID_TIMESTAMP_FORMAT", "@%s is not a time of the form yyyyMMddHHmmssSSS.", match[3])
	}
	return s.object(ctx, catalog.Name(ref.Name).Parent().Child(match[1]), place, temp, rights)
}

// HasTravelSuffix reports whether a path ends in a version or a time, as in @v3.
func HasTravelSuffix(location string) bool { return travelSuffix.MatchString(location) }

func (s *Scope) travel(ctx context.Context, location string, ref planner.Ref) (*delta.Snapshot, error) {
	if ref.Version != nil {
		return s.Logs.At(ctx, location, *ref.Version)
	}
	version, err := s.Logs.VersionAt(ctx, location, time.UnixMicro(*ref.Timestamp))
	if err != nil {
		return nil, err
	}
	return s.Logs.At(ctx, location, version)
}

// Snapshot returns a Delta table as the transaction sees it, for a statement that reads none of its rows.
func (s *Scope) Snapshot(ctx context.Context, o *Object) (*delta.Snapshot, error) {
	snapshot, err := s.Txn.Snapshot(ctx, o.Location)
	return snapshot, s.explainMissing(ctx, o, err)
}

// Definition is Snapshot for a statement that has no use for the table's files either.
func (s *Scope) Definition(ctx context.Context, o *Object) (*delta.Snapshot, error) {
	snapshot, err := s.Txn.Definition(ctx, o.Location)
	return snapshot, s.explainMissing(ctx, o, err)
}

// explainMissing tells a wrong path from a directory that holds something else.
func (s *Scope) explainMissing(ctx context.Context, o *Object, err error) error {
	if !errors.Is(err, delta.ErrNoTable) {
		return err
	}
	if _, statErr := s.Files.Stat(ctx, o.Location); !errors.Is(statErr, fs.ErrNotExist) {
		return sqlerr.From(err).WithHint("To read plain Parquet files, write parquet.`path`.")
	}
	if o.Entry != nil {
		return sqlerr.New("42K03", "DELTA_PATH_DOES_NOT_EXIST", "The directory %s of the table %s does not exist.", o.Location, o.Name)
	}
	return sqlerr.New("42K03", "DELTA_PATH_DOES_NOT_EXIST", "There is no Delta table at %s: the path does not exist.", o.Location)
}
