package stream

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"

	"github.com/deltasql/deltasql/pipeline/internal/rows"
	"github.com/deltasql/deltasql/pipeline/schedule"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/storage/kafka"
	"github.com/deltasql/deltasql/vector"
)

const (
	kafkaKind = "kafka"
	// A batch of records is held in memory, so it ends at about kafkaBatchBytes.
	kafkaBatchBytes = 64 << 20
	kafkaPollRows   = 2048
)

func (env *Env) kafkaSource(ctx context.Context, args []planner.Argument, within *planner.View, streaming bool) (*kafka.Source, error) {
	if err := env.Host.RequireKafka(ctx, within); err != nil {
		return nil, err
	}
	options, err := NamedArguments(env.Options.Env.Zone, "read_kafka", args)
	if err != nil {
		return nil, err
	}
	source, err := kafka.NewSource(options, streaming)
	if err != nil {
		return nil, err
	}
	env.Host.NoteInput(source.Name(), within)
	return source, watchKafka(ctx, source)
}

// watchKafka has a trigger fire when the topics grow.
func watchKafka(ctx context.Context, source *kafka.Source) error {
	if !schedule.Watches(ctx) {
		return nil
	}
	ends := func(ctx context.Context) (string, error) {
		extent, err := source.Extent(ctx)
		return fmt.Sprint(extent.End), err
	}
	mark, err := ends(ctx)
	schedule.Saw(ctx, schedule.Source{Key: source.Name(), Mark: mark, Probe: ends})
	return err
}

// KafkaTable is read_kafka without STREAM. It connects only when it is scanned.
func KafkaTable(ctx context.Context, env *Env, args []planner.Argument, within *planner.View) (plan.Table, error) {
	source, err := env.kafkaSource(ctx, args, within, false)
	if err != nil {
		return nil, err
	}
	return exec.OpenedTable(source.Name(), source.Fields(), func(ctx context.Context) (exec.Feed, func(), error) {
		reader, err := source.ReadAll(ctx)
		if err != nil {
			return nil, nil, err
		}
		return func(ctx context.Context) (*vector.Batch, error) { return reader.Next(ctx, kafkaPollRows) }, reader.Close, nil
	}), nil
}

func (in *inputs) kafkaTable(ctx context.Context, site string, args []planner.Argument, within *planner.View) (plan.Table, error) {
	source, err := in.kafkaSource(ctx, args, within, true)
	if err != nil {
		return nil, err
	} else if in.describing {
		return emptyTable(source.Name(), source.Fields()), nil
	}
	at, err := in.claim(kafkaKind, source.Name(), source.Name())
	if err != nil {
		return nil, err
	}
	extent, err := endOf(in, site, func() (kafka.Extent, error) { return source.Extent(ctx) })
	if err == nil && len(in.before) == 0 {
		at.Kafka, err = source.Start(ctx, extent)
	}
	if err != nil {
		return nil, err
	}
	from, err := source.Continue(at.Kafka, extent)
	if err != nil {
		return nil, err
	}
	reader, err := source.Read(from, extent.End)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var parts []*vector.Batch
	count, limit := 0, cmp.Or(source.MaxRecords, math.MaxInt)
	maxBytes, memory := min(kafkaBatchBytes, rows.Limit(in.Runtime)), in.reader.memory.Reserve()
	for size := 0; count < limit && size < maxBytes; {
		b, err := reader.Next(ctx, min(kafkaPollRows, limit-count))
		if err != nil {
			return nil, err
		} else if b == nil {
			break
		}
		parts, count, size = append(parts, b), count+b.Len, size+b.Size()
		if err := memory.Resize(2 * size); err != nil {
			return nil, err
		}
	}
	in.moved = in.moved || !maps.EqualFunc(at.Kafka, reader.At, maps.Equal)
	in.hasRows, at.Kafka = in.hasRows || count > 0, reader.At
	return exec.MemoryTable(source.Name(), source.Fields(), rows.Concat(source.Fields(), parts)), nil
}
