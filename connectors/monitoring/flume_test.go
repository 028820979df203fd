package monitoring

import (
	"maps"
	"strconv"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// The other types are compared with a real Flume, in test/monitoring.
func TestKafkaHasItsOwnAttributes(t *testing.T) {
	started := time.UnixMilli(1700000000123)
	view := flumeView(agent.Status{Components: []status.Component{
		{Kind: pipeline.KindSource, Name: "k", Type: "kafka", Started: started, Account: status.Account{In: 9},
			Metrics: counters(map[string]int64{"accepted_events": 8, "batches": 3, "accepted_batches": 2})},
		{Kind: pipeline.KindInterceptor, Name: "k", Type: "wasm"},
		{Kind: pipeline.KindChannel, Name: "k", Type: "kafka", Account: status.Account{In: 8, Out: 7},
			Backlog: transaction.Backlog{Size: pipeline.Size{Events: 1}}, Capacity: pipeline.Size{Events: 1e6, Bytes: 1 << 50}},
		{Kind: pipeline.KindSink, Name: "k", Type: "kafka", Account: status.Account{Out: 7}, Metrics: counters(map[string]int64{
			"attempted_events": 12, "batches": 3, "full_batches": 1, "failed_writes": 4, "busy_nanoseconds": 5e9, "opens": 1,
		})},
	}})
	want := map[string]attributes{
		"SOURCE.k": {
			"Type": "SOURCE", "StartTime": "1700000000123", "StopTime": "0", "EventReceivedCount": "9", "EventAcceptedCount": "8",
			"AppendReceivedCount": "0", "AppendAcceptedCount": "0", "AppendBatchReceivedCount": "3", "AppendBatchAcceptedCount": "2",
			"OpenConnectionCount": "0", "KafkaEventGetTimer": "0", "KafkaCommitTimer": "0", "KafkaEmptyCount": "0",
		},
		"CHANNEL.k": {
			"Type": "CHANNEL", "StartTime": "0", "StopTime": "0", "ChannelSize": "1", "ChannelCapacity": "1000000",
			"ChannelFillPercentage": "9.999999999999999E-5", "EventPutAttemptCount": "8", "EventPutSuccessCount": "8",
			"EventTakeAttemptCount": "7", "EventTakeSuccessCount": "7",
			"KafkaEventGetTimer": "0", "KafkaEventSendTimer": "0", "KafkaCommitTimer": "0", "RollbackCount": "0",
		},
		"SINK.k": {
			"Type": "SINK", "StartTime": "0", "StopTime": "0", "EventDrainAttemptCount": "12", "EventDrainSuccessCount": "7",
			"BatchCompleteCount": "1", "BatchUnderflowCount": "2", "BatchEmptyCount": "0", "ConnectionCreatedCount": "1",
			"ConnectionClosedCount": "0", "ConnectionFailedCount": "0", "KafkaEventSendTimer": "5000", "RollbackCount": "4",
		},
	}
	if !maps.EqualFunc(view, want, maps.Equal) {
		t.Errorf("got  %v\nwant %v", view, want)
	}
}

func TestAChannelThatIsFullOfBytesIsFull(t *testing.T) {
	view := flumeView(agent.Status{Components: []status.Component{{
		Kind: pipeline.KindChannel, Name: "c", Type: "file",
		Backlog: transaction.Backlog{Size: pipeline.Size{Events: 3, Bytes: 750}}, Capacity: pipeline.Size{Events: 1e9, Bytes: 1000},
	}}})
	if got := view["CHANNEL.c"]["ChannelFillPercentage"]; got != "75.0" {
		t.Errorf("the fill is %s", got)
	}
}

func TestAPluginsCountersHaveTheirOwnNames(t *testing.T) {
	view := flumeView(agent.Status{Components: []status.Component{
		{Kind: pipeline.KindInterceptor, Name: "i", Type: "java", Metrics: counters(map[string]int64{"flume.OTHER.etl.v2.BadLines": 3})},
		{Kind: pipeline.KindSink, Name: "k", Type: "java", Account: status.Account{Out: 7}, Metrics: counters(map[string]int64{
			"flume.SINK.k.EventDrainSuccessCount": 0, "flume.SINK.k.BatchEmptyCount": 2, "flume.SINK.k.Retries": 0,
		})},
	}})
	sink := view["SINK.k"]
	if sink["EventDrainSuccessCount"] != "7" || sink["BatchEmptyCount"] != "2" || sink["Retries"] != "0" {
		t.Errorf("the sink has %v", sink)
	}
	if got := view["OTHER.etl.v2"]; !maps.Equal(got, attributes{"Type": "OTHER", "BadLines": "3"}) {
		t.Errorf("the interceptor's group has %v", got)
	}
}

func TestJavaDouble(t *testing.T) {
	for _, want := range []string{"0.0", "100.0", "12.5", "0.001", "9.9E-4", "1.0E-4", "1.25E-10", "9999999.0", "1.0E7", "1.7976931348623157E308"} {
		if value, _ := strconv.ParseFloat(want, 64); javaDouble(value) != want {
			t.Errorf("got %s, want %s", javaDouble(value), want)
		}
	}
}
