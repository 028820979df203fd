package bench

import "github.com/sluice-stream/sluice/test/bench/report"

const (
	measured report.Figure = "Events timed"
	rate     report.Figure = "Events/s"
	cpu      report.Figure = "CPU s per million"
	peak     report.Figure = "Peak MiB"
)

var race = []report.Column{
	report.Median(measured), report.Median(rate), report.Range(rate), report.Median(cpu), report.Median(peak),
	report.Ratio("Sluice's speed", rate), report.Ratio("Sluice's CPU", cpu),
}

var jobs = []job{
	{"memory-channel", "Access log to JSON files, memory channel", race, (*lab).memoryChannel},
	{"file-channel", "Access log to JSON files, file channel", race, (*lab).fileChannel},
}
