package lineage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
)

// storePause is the least time between a server's updates of the catalog. Events gather meanwhile.
const storePause = 250 * time.Millisecond

// Shared keeps the events of all servers in their catalog, with Log's bounds. No commit waits for that, so a
// server that is killed may lose its last ones.
type Shared struct {
	catalog  *catalog.Catalog
	maxBytes int
	logger   *slog.Logger
	wake     chan struct{}
	stop     context.CancelFunc
	storer   sync.WaitGroup
	storing  sync.Mutex

	mu sync.Mutex
	// unstored is by the hash of the Write, as the catalog's records are.
	unstored map[string]*series
}

// seriesRecord is a series in the catalog.
type seriesRecord struct {
	Version int             `json:"version"`
	Write   json.RawMessage `json:"write"`
	Events  []Event         `json:"events"`
}

// Share returns the lineage in a shared catalog.
func Share(c *catalog.Catalog, maxBytes int, logger *slog.Logger) *Shared {
	ctx, stop := context.WithCancel(context.Background())
	l := &Shared{catalog: c, maxBytes: maxBytes, logger: logger, wake: make(chan struct{}, 1), stop: stop, unstored: map[string]*series{}}
	l.storer.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-l.wake:
			case <-ctx.Done():
			}
			if err := l.store(context.WithoutCancel(ctx)); err != nil {
				logger.Warn("cannot store lineage", "error", err)
			}
			select {
			case <-time.After(storePause):
			case <-ctx.Done():
			}
		}
	})
	return l
}

// Prepare implements Keeper.
func (l *Shared) Prepare(w *Write, by Origin) (key string, record func()) {
	text := spell(w)
	return text, func() { l.add(text, newEvent(w, by)) }
}

// Import adds the events of a server's own Log.
func (l *Shared) Import(events []Event) {
	for _, event := range events {
		l.add(spell(event.Write), event)
	}
}

func (l *Shared) add(text string, event Event) {
	sum := sha256.Sum256([]byte(text))
	key := hex.EncodeToString(sum[:16])
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unstored[key] == nil {
		l.unstored[key] = &series{text: text}
	}
	l.unstored[key].add(l.maxBytes, event)
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *Shared) store(ctx context.Context) error {
	l.storing.Lock()
	defer l.storing.Unlock()
	l.mu.Lock()
	taken := l.unstored
	l.unstored = map[string]*series{}
	l.mu.Unlock()
	if len(taken) == 0 {
		return nil
	}
	grown := 0
	err := l.catalog.ChangeLineage(ctx, slices.Collect(maps.Keys(taken)), func(key string, stored []byte) []byte {
		var record seriesRecord
		if _ = json.Unmarshal(stored, &record); record.Version > format { // a damaged one starts afresh
			return stored
		}
		merged := series{text: taken[key].text, events: record.Events}
		merged.add(l.maxBytes, taken[key].events...)
		value, _ := json.Marshal(seriesRecord{format, json.RawMessage(merged.text), merged.events})
		grown += (len(merged.events) - len(record.Events)) * merged.eventSize()
		return value
	})
	// Chance spaces the trimming out, however many servers there are and however short their lives.
	if err != nil || rand.N(l.maxBytes/8) >= grown {
		return err
	}
	return l.trim(ctx)
}

// trim removes the series that were written longest ago, until the rest fit.
func (l *Shared) trim(ctx context.Context) error {
	stored, err := l.catalog.Lineage(ctx)
	if err != nil {
		return err
	}
	all, err := decodeSeries(stored)
	if err != nil {
		return err
	}
	last := func(key string) time.Time { return all[key].events[len(all[key].events)-1].Time }
	keys := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return last(b).Compare(last(a)) })
	for size := 0; len(keys) > 0 && size < l.maxBytes; keys = keys[1:] {
		size += len(all[keys[0]].events) * all[keys[0]].eventSize()
	}
	if len(keys) == 0 {
		return nil
	}
	return l.catalog.ChangeLineage(ctx, keys, func(key string, now []byte) []byte {
		if bytes.Equal(now, stored[key]) {
			return nil
		}
		return now
	})
}

// decodeSeries passes over damaged records.
func decodeSeries(stored map[string][]byte) (map[string]*series, error) {
	all := map[string]*series{}
	for key, value := range stored {
		var record seriesRecord
		write := new(Write)
		if err := json.Unmarshal(value, &record); record.Version > format {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "LINEAGE_TOO_NEW", "The lineage in the catalog has format %d, and this server reads up to %d.",
				record.Version, format).WithHint("Use a newer release.")
		} else if err != nil || len(record.Events) == 0 || json.Unmarshal(record.Write, write) != nil {
			continue
		}
		for i := range record.Events {
			record.Events[i].Write = write
		}
		all[key] = &series{string(record.Write), record.Events}
	}
	return all, nil
}

// Read implements Keeper.
func (l *Shared) Read(ctx context.Context) (events []Event, err error) {
	if err := l.store(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	stored, err := l.catalog.Lineage(ctx)
	if err != nil {
		return nil, err
	}
	all, err := decodeSeries(stored)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		events = append(events, all[key].events...)
	}
	return oldestFirst(events), err
}

// Close implements Keeper.
func (l *Shared) Close() {
	l.stop()
	l.storer.Wait()
	if err := l.store(context.Background()); err != nil {
		l.logger.Warn("cannot store lineage", "error", err)
	}
}
