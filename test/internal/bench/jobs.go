package bench

import "github.com/sluice-stream/sluice/test/internal/bench/report"

const (
	measured report.Figure = "Events measured"
	rate     report.Figure = "Events/s"
	cpu      report.Figure = "CPU s per million"
	peak     report.Figure = "Peak MiB"
	resident report.Figure = "Resident MiB"
	idleCPU  report.Figure = "CPU, % of a core"
	p50      report.Figure = "p50 ms"
	p99      report.Figure = "p99 ms"
	slowest  report.Figure = "Slowest ms"
)

// speedColumns are the columns of a job that measures speed. Its ratios are the first row's figures over each other
// row's.
var speedColumns = append(medians(measured, rate), report.Range(rate), report.Median(cpu), report.Median(peak),
	report.Ratio("First row's speed", rate), report.Ratio("First row's CPU", cpu))

var jobs = []job{
	{"memory-channel", "Access log to JSON files, memory channel", speedColumns, (*lab).memoryChannel},
	{"file-channel", "Access log to JSON files, file channel", speedColumns, (*lab).fileChannel},
	{"java", "Access log to JSON files with Flume's interceptor, file channel", speedColumns, (*lab).java},
	{"parsers", "Built-in parsers, from a log to files", medians(measured, rate, cpu, peak), (*lab).parsers},
	{"edits", "Edits of JSON, from a log to files", medians(measured, rate, cpu, peak), (*lab).edits},
	{"state", "Built-in interceptors with state, from a log to files", medians(measured, rate, cpu, peak), (*lab).state},
	{"memory", "Memory under load", medians(measured, peak), (*lab).memory},
	{"idle", "Memory and CPU when idle", medians(resident, idleCPU), (*lab).idle},
	{"cores", "A CPU-bound filter (the access log, in Go)", speedColumns, (*lab).cores},
	{"latency", "Latency from an HTTP sender, through the filter, to an HTTP receiver", medians(rate, p50, p99, slowest), (*lab).latency},
	{"kafka", "Kafka, access log to JSON, Kafka", speedColumns, (*lab).kafka},
	{"elasticsearch", "Kafka, access log to JSON, Elasticsearch", speedColumns, (*lab).elasticsearch},
	{"hdfs", "Tail to HDFS", speedColumns, (*lab).hdfs},
	{"avro", "Tail to files over an Avro hop, both agents together", speedColumns, (*lab).avro},
}

func medians(figures ...report.Figure) (columns []report.Column) {
	for _, f := range figures {
		columns = append(columns, report.Median(f))
	}
	return columns
}
