package kafka

import (
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

// Extent is what the partitions hold: the records from First up to End.
type Extent struct {
	First, End Offsets
}

func (s *Source) connect(more ...kgo.Opt) (*kgo.Client, error) {
	const maxBatchBytes = 1 << 30
	client, err := kgo.NewClient(slices.Concat(s.client, more, []kgo.Opt{
		kgo.SeedBrokers(s.servers...), kgo.RequestRetries(2), kgo.DisableClientMetrics(),
		kgo.MaxDecompressBatchBytes(min(vector.DecodedLimit(), maxBatchBytes)),
	})...)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_OPTIONS.INVALID_VALUE", "The option bootstrapServers must list addresses such as host:9092.")
	}
	return client, nil
}

func (s *Source) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return sqlerr.New("58000", "KAFKA_READ_FAILED", "Cannot read from Kafka at %s: %s.", strings.Join(s.servers, ","), strings.TrimSuffix(err.Error(), "."))
}

// ask runs requests on a connection of their own, within the time limit.
func (s *Source) ask(ctx context.Context, requests func(context.Context, *kgo.Client) error) error {
	client, err := s.connect()
	if err != nil {
		return err
	}
	defer client.Close()
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err = requests(limited, client)
	if _, worded := err.(*sqlerr.Error); err == nil || worded { //nolint:errorlint // only our own, unwrapped
		return err
	}
	return s.failed(ctx, err)
}

// Extent asks the brokers what there is now.
func (s *Source) Extent(ctx context.Context) (e Extent, err error) {
	err = s.ask(ctx, func(ctx context.Context, client *kgo.Client) error {
		partitions, err := s.partitions(ctx, client)
		if err != nil {
			return err
		}
		if e.First, err = s.list(ctx, client, filled(partitions, earliest)); err == nil {
			e.End, err = s.list(ctx, client, filled(partitions, latest))
		}
		return err
	})
	return e, err
}

func filled(partitions Offsets, value int64) Offsets {
	all := Offsets{}
	for topic, numbers := range partitions {
		for partition := range numbers {
			all.set(topic, partition, value)
		}
	}
	return all
}

func (s *Source) partitions(ctx context.Context, client *kgo.Client) (Offsets, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range s.topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	found := Offsets{}
	for _, t := range response.Topics {
		if t.Topic == nil || s.pattern != nil && (t.IsInternal || !s.pattern.MatchString(*t.Topic)) {
			continue
		}
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return nil, sqlerr.New("42704", "KAFKA_TOPIC_UNAVAILABLE", "Cannot read the Kafka topic %s: %s", *t.Topic, err.Error())
		}
		for _, p := range t.Partitions {
			if s.assigned == nil || slices.Contains(s.assigned[*t.Topic], p.Partition) {
				found.set(*t.Topic, p.Partition, 0)
			}
		}
	}
	for topic, partitions := range s.assigned {
		for _, partition := range partitions {
			if _, ok := found[topic][partition]; !ok {
				return nil, sqlerr.New("42704", "KAFKA_TOPIC_UNAVAILABLE", "The Kafka topic %s has no partition %d.", topic, partition)
			}
		}
	}
	return found, nil
}

// list returns each partition's first offset from a time on, or -1 if there is none.
func (s *Source) list(ctx context.Context, client *kgo.Client, times Offsets) (Offsets, error) {
	request, offsets := kmsg.NewPtrListOffsetsRequest(), Offsets{}
	if len(times) == 0 {
		return offsets, nil
	} else if s.committed {
		request.IsolationLevel = 1
	}
	for topic, partitions := range times {
		t := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for partition, time := range partitions {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = partition, time
			t.Partitions = append(t.Partitions, p)
		}
		request.Topics = append(request.Topics, t)
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, err
			}
			offsets.set(t.Topic, p.Partition, p.Offset)
		}
	}
	return offsets, nil
}

// Start returns the offsets at which the options say to begin.
func (s *Source) Start(ctx context.Context, e Extent) (Offsets, error) {
	return s.resolve(ctx, s.start, e, s.lateIsLatest)
}

func (s *Source) resolve(ctx context.Context, b bound, e Extent, lateIsLatest bool) (Offsets, error) {
	offsets := filled(e.End, b.all)
	for topic, partitions := range offsets {
		for partition := range partitions {
			if value, given := b.each[topic][partition]; given && value >= earliest {
				partitions[partition] = value
			} else if b.each != nil {
				return nil, sqlerr.New(sqlerr.InvalidParameterValue, "KAFKA_START_OFFSET_DOES_NOT_MATCH_ASSIGNED",
					"The option %s must have every partition, and lacks partition %d of %s.", b.name, partition, topic)
			}
		}
	}
	if b.byTime {
		err := s.ask(ctx, func(ctx context.Context, client *kgo.Client) (err error) {
			offsets, err = s.list(ctx, client, offsets)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for topic, partitions := range offsets {
		for partition, offset := range partitions {
			switch {
			case offset == latest && b.byTime && !lateIsLatest:
				return nil, sqlerr.New(sqlerr.InvalidParameterValue, "KAFKA_NO_OFFSET_FOR_TIMESTAMP", "Partition %d of %s has no record from the time in %s on.", partition, topic, b.name).
					WithHint("startingOffsetsByTimestampStrategy => 'latest' starts at its end.")
			case offset == latest:
				partitions[partition] = e.End[topic][partition]
			case offset == earliest:
				partitions[partition] = e.First[topic][partition]
			}
		}
	}
	return offsets, nil
}

// Continue returns where to read on from offsets. New partitions are read from their beginning.
func (s *Source) Continue(from Offsets, e Extent) (Offsets, error) {
	for topic, partitions := range from {
		for partition := range partitions {
			if _, exists := e.End[topic][partition]; !exists && s.failOnLoss {
				return nil, dataLoss("PARTITIONS_CHANGED", "Partition %d of the Kafka topic %s is gone.", partition, topic)
			}
		}
	}
	next := Offsets{}
	for topic, partitions := range e.End {
		for partition, end := range partitions {
			first := e.First[topic][partition]
			offset, known := from[topic][partition]
			if lost := known && (offset < first || offset > end); lost && s.failOnLoss {
				return nil, dataLoss("OFFSET_OUT_OF_RANGE", "Partition %d of the Kafka topic %s is to be read from offset %d, and has the offsets from %d up to %d.", partition, topic, offset, first, end)
			} else if lost || !known {
				offset = first
			}
			next.set(topic, partition, offset)
		}
	}
	return next, nil
}

func dataLoss(kind, format string, args ...any) error {
	return sqlerr.New(sqlerr.DataException, "KAFKA_DATA_LOSS."+kind, format, args...).WithHint("failOnDataLoss => false goes on with what is left.")
}
