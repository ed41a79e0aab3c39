// Package metrics serves an engine's figures to Prometheus. Anyone who can reach it may read them, so no
// label holds a name or a text that a user chose.
package metrics

import (
	"net/http"
	"runtime"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/deltasql/deltasql/engine"
)

const maxScrapesAtOnce = 8

// Handler serves /metrics.
func Handler(e *engine.Engine, version string) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{e, version}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapesAtOnce})
}

// collector reads the engine's figures at each scrape, so statements pay nothing for it.
type collector struct {
	engine  *engine.Engine
	version string
}

// Describe names nothing, which leaves the checks of the metrics to each scrape.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	s, out := c.engine.Stats(), output(metrics)
	for kind, count := range s.Statements {
		out.counter("statements_total", "Statements that have ended.", int64(count), "type", strings.ToLower(kind.Type), "status", strings.ToLower(kind.Status))
	}
	out <- prometheus.MustNewConstHistogram(describe("statement_duration_seconds", "How long statements took."),
		s.Durations.Count, s.Durations.Seconds, s.Durations.AtMost())
	out.gauge("statements_running", "Statements that run now.", int64(s.Running))
	out.gauge("connections", "Open connections.", int64(s.Connections))

	out.counter("rows_produced_total", "Rows that statements returned.", s.ProducedRows)
	out.counter("rows_read_total", "Rows that statements read from files, before filters.", s.ReadRows)
	out.counter("rows_written_total", "Rows that statements inserted, updated or deleted.", s.WrittenRows)
	out.counter("commits_total", "Transactions that changed a table or the catalog.", s.Commits)
	out.counter("conflicts_total", "Races to commit that statements lost.", s.Conflicts)
	out.counter("statement_retries_total", "Times that a statement was run again after losing a race.", s.Retries)

	if s.MemoryLimit > 0 {
		out.gauge("memory_limit_bytes", "The memory limit of the process.", s.MemoryLimit)
		out.gauge("memory_budget_bytes", "The part of the memory limit that statements may hold.", s.Memory.Budget)
	}
	out.gauge("memory_reserved_bytes", "The memory that statements hold.", s.Memory.Reserved)
	out.gauge("cache_bytes", "Cached columns and Parquet footers.", s.Memory.Cached)
	out.gauge("spill_bytes", "Spilled rows on disk.", s.Memory.Spilled)
	out.counter("spill_written_bytes_total", "Spilled rows that were ever written.", s.Memory.EverSpilled)

	for operation, count := range s.StoreCalls {
		out.counter("object_store_requests_total", "Requests to object stores, without retries and further pages or parts.", count, "operation", operation)
	}
	for status, count := range s.Refreshes {
		out.counter("refreshes_total", "Refreshes of pipelines and datasets that have ended.", count, "status", strings.ToLower(status))
	}
	out.gauge("build_info", "Always 1, with the versions as labels.", 1, "version", c.version, "goversion", runtime.Version())
}

// output takes metrics whose labels are given as a name, its value, and so on.
type output chan<- prometheus.Metric

func (out output) counter(name, help string, value int64, labels ...string) {
	out <- prometheus.MustNewConstMetric(describe(name, help, labels...), prometheus.CounterValue, float64(value))
}

func (out output) gauge(name, help string, value int64, labels ...string) {
	out <- prometheus.MustNewConstMetric(describe(name, help, labels...), prometheus.GaugeValue, float64(value))
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	byName := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		byName[labels[i]] = labels[i+1]
	}
	return prometheus.NewDesc("deltasql_"+name, help, nil, byName)
}
