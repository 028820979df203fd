//go:build integration

package monitoring

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// troubled filters with a guest that counts, fails over on one path, and is stuck on the other.
const troubled = `
agent.shutdown_timeout = "1ms"
monitoring.listen = "0"

[sources]
log = { type = "taildir", paths = "in.log", interceptors = "dedupe", channels = ["disk", "held"] }
web = { type = "http", listen = "0", channels = "elastic" }
rpc = { type = "avro", listen = "0", channels = "elastic" }
syslog = { type = "syslog", listen = "0", channels = "elastic" }
spool = { type = "spooldir", path = "spool", channels = "elastic" }

[interceptors]
dedupe = { type = "wasm", module = "filter.wasm", timeout = "1m" }

[channels]
disk.type = "file"
held = { type = "memory", capacity = 100 }
elastic.type = "spillable"

[sinks]
first = { type = "file", channel = "disk", path = "blocked/first" }
spare = { type = "file", channel = "disk", path = "out" }
stuck = { type = "file", channel = "held", path = "blocked/stuck" }
rest = { type = "null", channel = "elastic" }

[sink_groups]
pair = { processor = "failover", sinks = ["first", "spare"] }
`

func TestAScrapeIsCleanTellsTheTroubleAndBalances(t *testing.T) {
	s := agentFiles(t)
	s.BuildFilters(t, "dedupe-go")
	s.Append(t, "filter.wasm", s.Read(t, "../filters/dedupe-go/filter.wasm"))
	s.Append(t, "agent.toml", troubled)
	s.Append(t, "in.log", strings.Repeat(`{"id":1}`+"\n"+`{"id":2}`+"\n"+`{"id":3}`+"\n", 4))
	address := addressOf(s.Start(t, "run", "agent.toml"), "monitoring")

	const positive = -1
	var text string
	settle(t, func() (differences []string) {
		text = request(t, "GET", address+"/metrics/prometheus", "", http.StatusOK)
		samples := samplesOf(text)
		for name, want := range map[string]float64{
			"events_in_total dedupe": 12, "events_out_total dedupe": 3, "events_filtered_total dedupe": 9,
			"interceptor_wasm_failed_events_total dedupe": 0, "filter_counts_total dedupe": 9,
			"interceptor_busy_seconds_total dedupe": positive, "interceptor_wasm_memory_bytes dedupe": positive,
			"channel_fill_ratio held": 0.03, "channel_oldest_event_age_seconds held": positive, "source_unread_bytes log": 0,
			"sink_active first": 0, "sink_active spare": 1, "healthy first": 0, "healthy spare": 1, "healthy stuck": 0,
			"sink_delivery_latency_seconds_count spare": 3, "sink_delivery_latency_seconds_sum spare": positive,
			"agent_events_in_total ": 24, "agent_events_out_total ": 15, "agent_events_queued ": 3,
		} {
			if got, ok := samples[name]; !ok || got != want && (want != positive || got <= 0) {
				differences = append(differences, fmt.Sprintf("%s is %v (present: %t), want %v", name, got, ok, want))
			}
		}
		for name := range samples {
			if prefix, component, ok := strings.Cut(name, "opening "); ok {
				of := func(term string) float64 { return samples[prefix+term+" "+component] }
				came := of("opening") + of("in_total") + of("added_total")
				if went := of("out_total") + of("queued") + of("filtered_total") + of("dead_lettered_total") + of("lost_total"); came != went {
					differences = append(differences, fmt.Sprintf("%s%s: %v came and %v went", prefix, component, came, went))
				}
			}
		}
		return differences
	})

	promtool := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	promtool.Stdin = strings.NewReader(text)
	if output, err := promtool.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("promtool: %v\n%s", err, output)
	}

	health := request(t, "GET", address+"/healthz", "", http.StatusServiceUnavailable)
	if !regexp.MustCompile(`^unwell\nsink "first": .*blocked/first.*\nsink "stuck": .*blocked/stuck.*\n$`).MatchString(health) {
		t.Errorf("/healthz says:\n%s", health)
	}
	request(t, "GET", address+"/readyz", "", http.StatusOK)
}

var sampleLine = regexp.MustCompile(`(?m)^sluice_(\w+)(?:\{component="(\w+)".*\})? (\S+)$`)

// samplesOf returns values by the metric's name less "sluice_", a space, and the component if there is one.
func samplesOf(text string) map[string]float64 {
	samples := map[string]float64{}
	for _, match := range sampleLine.FindAllStringSubmatch(text, -1) {
		samples[match[1]+" "+match[2]], _ = strconv.ParseFloat(match[3], 64) // promtool checks the syntax
	}
	return samples
}
