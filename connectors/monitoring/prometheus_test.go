package monitoring

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// scrape fails the test unless the text is clean.
func scrape(t *testing.T, status agent.Status) string {
	t.Helper()
	text := get(t, serve(t, status)+"/metrics/prometheus").body
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v %v", problems, err)
	}
	return text
}

func TestPrometheusShowsTheWholeStatus(t *testing.T) {
	now := time.Now()
	text := scrape(t, agent.Status{
		Time: now, Ready: true, Problems: make([]status.Problem, 2), Total: status.Account{In: 40}, DeadLetters: pipeline.Size{Events: 6, Bytes: 60},
		Metrics: []pipeline.Reading{{Name: "reloads", Value: 3}, {Name: "Open-Shops", Value: 4, Gauge: true}, {Name: "sales_total", Value: 5}},
		Components: []status.Component{
			{Kind: pipeline.KindSource, Name: "in", Type: "kafka", Metrics: []pipeline.Reading{{Name: "lag", Value: 77, Gauge: true}},
				Account: status.Account{Opening: 1, In: 2, Added: 3, Out: 4, Queued: 5, Filtered: 6, DeadLettered: 7, Lost: 8}},
			{Kind: pipeline.KindInterceptor, Name: "f", Type: "wasm", Source: "in", Metrics: counters(map[string]int64{"busy_nanoseconds": 15e8})},
			{Kind: pipeline.KindInterceptor, Name: "f", Type: "wasm", Source: "other", Metrics: counters(map[string]int64{"filter_bots": 9})},
			{Kind: pipeline.KindChannel, Name: "c", Type: "memory", Capacity: pipeline.Size{Events: 20, Bytes: 1000},
				Backlog: transaction.Backlog{Size: pipeline.Size{Events: 5, Bytes: 50}, Oldest: now.Add(-90 * time.Second)}},
			{Kind: pipeline.KindChannel, Name: "empty", Type: "file"},
			{Kind: pipeline.KindSink, Name: "a", Type: "null", Group: "g", Processor: "failover", Health: errors.New("down")},
			{Kind: pipeline.KindSink, Name: "b", Type: "null", Group: "g", Processor: "failover", Active: true,
				Latency: status.Histogram{Bounds: []time.Duration{time.Millisecond, time.Second}, Counts: []int64{1, 2, 4}, Seconds: 30.5}},
		},
	})
	const source = `{component="in",kind="source",source="",type="kafka"} `
	const channel = `{component="c",kind="channel",source="",type="memory"} `
	const sink = `{component="b",kind="sink",source="",type="null"`
	wantLines(t, text,
		"sluice_agent_ready 1", "sluice_agent_problems 2", "sluice_agent_events_in_total 40",
		"sluice_agent_dead_letters 6", "sluice_agent_dead_letter_bytes 60",
		"sluice_agent_reloads_total 3", "sluice_agent_open_shops 4", "sluice_agent_sales_total 5",
		"sluice_events_opening"+source+"1", "sluice_events_in_total"+source+"2", "sluice_events_added_total"+source+"3",
		"sluice_events_out_total"+source+"4", "sluice_events_queued"+source+"5", "sluice_events_filtered_total"+source+"6",
		"sluice_events_dead_lettered_total"+source+"7", "sluice_events_lost_total"+source+"8",
		"sluice_source_lag"+source+"77", "# TYPE sluice_source_lag gauge", "sluice_healthy"+source+"1",
		`sluice_interceptor_busy_seconds_total{component="f",kind="interceptor",source="in",type="wasm"} 1.5`,
		`sluice_filter_counts_total{component="f",kind="interceptor",name="bots",source="other",type="wasm"} 9`,
		"sluice_channel_backlog_events"+channel+"5", "sluice_channel_backlog_bytes"+channel+"50",
		"sluice_channel_capacity_events"+channel+"20", "sluice_channel_capacity_bytes"+channel+"1000",
		"sluice_channel_fill_ratio"+channel+"0.25", "sluice_channel_oldest_event_age_seconds"+channel+"90",
		`sluice_channel_oldest_event_age_seconds{component="empty",kind="channel",source="",type="file"} 0`,
		`sluice_healthy{component="a",kind="sink",source="",type="null"} 0`,
		`sluice_sink_active{component="a",group="g",kind="sink",processor="failover",source="",type="null"} 0`,
		`sluice_sink_active{component="b",group="g",kind="sink",processor="failover",source="",type="null"} 1`,
		"sluice_sink_delivery_latency_seconds_bucket"+sink+`,le="0.001"} 1`, "sluice_sink_delivery_latency_seconds_bucket"+sink+`,le="1"} 3`,
		"sluice_sink_delivery_latency_seconds_bucket"+sink+`,le="+Inf"} 7`, "sluice_sink_delivery_latency_seconds_sum"+sink+"} 30.5",
		"# TYPE go_goroutines gauge", "# TYPE process_resident_memory_bytes gauge")
}

func TestNamesStayText(t *testing.T) {
	text := scrape(t, agent.Status{Components: []status.Component{{
		Kind: pipeline.KindSelector, Name: "a\"} 1\nup\xff", Type: "wasm",
		Metrics: counters(map[string]int64{"filter_": 1, "filter_time_ms_count": 2, "filter_\\\n": 3}),
	}}})
	const start = `sluice_filter_counts_total{component="a\"} 1\nup` + "\uFFFD" + `",kind="selector",name=`
	wantLines(t, text,
		start+`"",source="",type="wasm"} 1`, start+`"time_ms_count",source="",type="wasm"} 2`, start+`"\\\n",source="",type="wasm"} 3`)
}

func TestAClashOfNamesCostsOnlyTheSecond(t *testing.T) {
	text := scrape(t, agent.Status{Ready: true, Metrics: []pipeline.Reading{
		{Name: "a-x", Value: 1}, {Name: "a_x", Value: 2}, {Name: "ready", Value: 3, Gauge: true}, {Name: "z", Value: 4},
	}})
	wantLines(t, text, "sluice_agent_a_x_total 1", "sluice_agent_ready 1", "sluice_agent_z_total 4")
}
