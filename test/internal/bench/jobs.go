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

// race is the columns of a job that is about speed. Its ratios are the first row's figures over each other row's.
var race = append(medians(measured, rate), report.Range(rate), report.Median(cpu), report.Median(peak),
	report.Ratio("First row's speed", rate), report.Ratio("First row's CPU", cpu))

var jobs = []job{
	{"memory-channel", "Access log to JSON files, memory channel", race, (*lab).memoryChannel},
	{"file-channel", "Access log to JSON files, file channel", race, (*lab).fileChannel},
	{"memory", "Memory under load", medians(measured, peak), (*lab).memory},
	{"idle", "Memory and CPU when idle", medians(resident, idleCPU), (*lab).idle},
	{"cores", "A CPU-bound filter (the access log, in Go)", race, (*lab).cores},
	{"latency", "Latency from an HTTP sender, through the filter, to an HTTP receiver", medians(rate, p50, p99, slowest), (*lab).latency},
	{"kafka", "Kafka, access log to JSON, Kafka", race, (*lab).kafka},
	{"elasticsearch", "Kafka, access log to JSON, Elasticsearch", race, (*lab).elasticsearch},
	{"hdfs", "Tail to HDFS", race, (*lab).hdfs},
	{"avro", "Tail to files over an Avro hop, both agents together", race, (*lab).avro},
}

func medians(figures ...report.Figure) (columns []report.Column) {
	for _, f := range figures {
		columns = append(columns, report.Median(f))
	}
	return columns
}
