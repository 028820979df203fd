package monitoring

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/status"
)

func serveFlume(w http.ResponseWriter, snapshot agent.Status) {
	w.Header().Set("Content-Type", "application/json;charset=utf-8")
	_ = json.NewEncoder(w).Encode(flumeView(snapshot)) // fails only if the client has gone
}

// attributes are one component's values as Flume names them. Each is text, as in Flume.
type attributes map[string]string

func (a attributes) count(name string, n int64) { a[name] = strconv.FormatInt(n, 10) }

// zero sets attributes that have no counterpart in Sluice.
func (a attributes) zero(names ...string) {
	for _, name := range names {
		a[name] = "0"
	}
}

// flumeView returns the attributes of each source, channel and sink, by keys such as "SOURCE.r1".
func flumeView(snapshot agent.Status) map[string]attributes {
	view := map[string]attributes{}
	for _, c := range snapshot.Components {
		metrics := map[string]int64{}
		for _, reading := range c.Metrics {
			metrics[reading.Name] = reading.Value
		}
		kind := strings.ToUpper(string(c.Kind))
		a := attributes{"Type": kind, "StartTime": "0", "StopTime": "0"}
		switch c.Kind {
		case pipeline.KindSource:
			a.describeSource(c, metrics)
		case pipeline.KindChannel:
			a.describeChannel(c, metrics)
		case pipeline.KindSink:
			a.describeSink(c, metrics)
		default:
			continue
		}
		if !c.Started.IsZero() {
			a.count("StartTime", c.Started.UnixMilli())
		}
		view[kind+"."+c.Name] = a
	}
	for _, c := range snapshot.Components {
		addPluginCounters(view, c.Metrics)
	}
	return view
}

var pluginCounter = regexp.MustCompile(`^flume\.((\w+)\..+)\.(\w+)$`)

// addPluginCounters adds what a Java plugin counts itself. Many register a whole group and use little of it, so a zero
// does not replace the agent's own count.
func addPluginCounters(view map[string]attributes, readings []pipeline.Reading) {
	for _, reading := range readings {
		match := pluginCounter.FindStringSubmatch(reading.Name)
		if match == nil {
			continue
		}
		group := match[1]
		name := match[3]
		if view[group] == nil {
			view[group] = attributes{"Type": match[2]}
		}
		if reading.Value != 0 || view[group][name] == "" {
			view[group].count(name, reading.Value)
		}
	}
}

func (a attributes) describeSource(c status.Component, metrics map[string]int64) {
	a.count("EventReceivedCount", c.In+metrics["refused_events"])
	a.count("EventAcceptedCount", metrics["accepted_events"])
	a.count("AppendReceivedCount", metrics["append_calls"])
	a.count("AppendAcceptedCount", metrics["accepted_append_calls"])
	if c.Type == "avro" || c.Type == "thrift" {
		a.count("AppendBatchReceivedCount", metrics["append_batch_calls"])
		a.count("AppendBatchAcceptedCount", metrics["accepted_append_batch_calls"])
	} else {
		a.count("AppendBatchReceivedCount", metrics["batches"]+metrics["refused_batches"])
		a.count("AppendBatchAcceptedCount", metrics["accepted_batches"])
	}
	a.count("OpenConnectionCount", metrics["connections"])
	if c.Type == "kafka" {
		a.zero("KafkaEventGetTimer", "KafkaCommitTimer", "KafkaEmptyCount")
		return
	}
	a.count("EventReadFail", metrics["bad_requests"]+metrics["bad_files"]+metrics["broken_connections"])
	a.count("ChannelWriteFail", metrics["refused_batches"])
	a.count("GenericProcessingFail", metrics["restarts"])
}

func (a attributes) describeChannel(c status.Component, metrics map[string]int64) {
	a.count("ChannelSize", int64(c.Backlog.Events))
	a.count("ChannelCapacity", int64(c.Capacity.Events))
	a["ChannelFillPercentage"] = javaDouble(fill(c) * 100)
	a.count("EventPutAttemptCount", c.In)
	a.count("EventPutSuccessCount", c.In)
	a.count("EventTakeAttemptCount", c.Out)
	a.count("EventTakeSuccessCount", c.Out)
	switch c.Type {
	case "file":
		a["Open"] = "true"
		a.count("Unhealthy", oneIf(c.Health != nil))
		a.count("EventPutErrorCount", metrics["failed_puts"])
		a.zero("Closed", "EventTakeErrorCount", "CheckpointWriteErrorCount", "CheckpointBackupWriteErrorCount")
	case "kafka":
		a.zero("KafkaEventGetTimer", "KafkaEventSendTimer", "KafkaCommitTimer", "RollbackCount")
	}
}

func (a attributes) describeSink(c status.Component, metrics map[string]int64) {
	a.count("EventDrainAttemptCount", metrics["attempted_events"])
	a.count("EventDrainSuccessCount", c.Out)
	a.count("BatchCompleteCount", metrics["full_batches"])
	a.count("BatchUnderflowCount", max(metrics["batches"]-metrics["full_batches"], 0)) // the two are read a moment apart
	a.zero("BatchEmptyCount")

	created := "opens"
	closed := "closes"
	failed := "failed_opens"
	switch c.Type {
	case "file", "hdfs":
		created = "files_created"
		closed = "files_finished"
	case "avro", "thrift":
		created = "connects"
		closed = "disconnects"
		failed = "failed_connects"
	}
	a.count("ConnectionCreatedCount", metrics[created])
	a.count("ConnectionClosedCount", metrics[closed])
	a.count("ConnectionFailedCount", metrics[failed])

	if c.Type == "kafka" {
		a.count("KafkaEventSendTimer", time.Duration(metrics["busy_nanoseconds"]).Milliseconds())
		a.count("RollbackCount", metrics["failed_writes"])
		return
	}
	a.count("EventWriteFail", metrics["failed_writes"])
	a.zero("ChannelReadFail")
}

// fill is how full a channel is, where 1 is full, by whichever of its two limits is nearer.
func fill(c status.Component) float64 {
	byEvents := float64(c.Backlog.Events) / float64(max(c.Capacity.Events, 1))
	byBytes := float64(c.Backlog.Bytes) / float64(max(c.Capacity.Bytes, 1))
	return max(byEvents, byBytes)
}

// javaDouble is Java's Double.toString, for a finite value that is not negative.
func javaDouble(value float64) string {
	digits := strconv.FormatFloat(value, 'f', -1, 64)
	exponent := ""
	if value != 0 && (value < 1e-3 || value >= 1e7) {
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(value, 'E', -1, 64), "E")
		power, _ := strconv.Atoi(exponent) // it is a number, with a sign and zeros that Java leaves out
		exponent = "E" + strconv.Itoa(power)
	}
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
