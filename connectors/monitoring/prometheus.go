package monitoring

import (
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

var notInName = regexp.MustCompile(`[^a-z0-9_]`)

func prometheusHandler(env pipeline.Env, snapshot func() agent.Status) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector(snapshot),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		// If two names become one, the second is left out and logged, and the rest is still served.
		ErrorHandling: promhttp.ContinueOnError,
		ErrorLog:      slog.NewLogLogger(env.Log.Handler(), slog.LevelWarn),
		// A compressor would hold more memory than the rest of the server.
		DisableCompression: true,
	})
}

// collector turns one status into one scrape.
type collector func() agent.Status

// Describe promises nothing, since a reload or a filter may add metrics.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (snapshot collector) Collect(out chan<- prometheus.Metric) {
	now := snapshot()
	exportAgent(series{out: out}, now)
	for _, c := range now.Components {
		exportComponent(series{out: out}, c, now.Time)
	}
}

// series sends metrics whose names start alike, and that share labels.
type series struct {
	out            chan<- prometheus.Metric
	prefix         string
	labels, values []string
}

func (s series) under(prefix string) series {
	s.prefix += prefix + "_"
	return s
}

func (s series) with(label, value string) series {
	s.labels = append(slices.Clip(s.labels), label)
	s.values = append(slices.Clip(s.values), strings.ToValidUTF8(value, "\uFFFD"))
	return s
}

func (s series) counter(name, help string, value float64) {
	s.value(strings.TrimSuffix(name, "_total")+"_total", help, prometheus.CounterValue, value)
}

func (s series) gauge(name, help string, value float64) {
	s.value(name, help, prometheus.GaugeValue, value)
}

func (s series) value(name, help string, kind prometheus.ValueType, value float64) {
	s.send(prometheus.NewConstMetric(s.describe(name, help), kind, value, s.values...))
}

func (s series) histogram(name, help string, h status.Histogram) {
	var total uint64
	buckets := map[float64]uint64{}
	for i, count := range h.Counts {
		total += uint64(count)
		if i < len(h.Bounds) {
			buckets[h.Bounds[i].Seconds()] = total
		}
	}
	s.send(prometheus.NewConstHistogram(s.describe(name, help), total, h.Seconds, buckets, s.values...))
}

// readings sends the metrics that a component or a program has named itself.
func (s series) readings(readings []pipeline.Reading) {
	const help = "See docs/monitoring.md."
	for _, r := range readings {
		name := notInName.ReplaceAllString(strings.ToLower(r.Name), "_")
		value := float64(r.Value)
		if stem, ok := strings.CutSuffix(name, "_nanoseconds"); ok {
			name = stem + "_seconds"
			value /= 1e9
		}
		if r.Gauge {
			s.gauge(name, help, value)
		} else {
			s.counter(name, help, value)
		}
	}
}

func (s series) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("sluice_"+s.prefix+name, help, s.labels, nil)
}

func (s series) send(metric prometheus.Metric, err error) {
	if err != nil {
		metric = prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
	s.out <- metric
}
