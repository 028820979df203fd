package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
	"github.com/sluice-stream/sluice/test/internal/bench/meter"
	"github.com/sluice-stream/sluice/test/internal/bench/report"
)

// A builtIn is a job that needs no compiled filter, from a log to files.
type builtIn struct {
	name string
	// config goes on from the source's table.
	config string
	// line returns the input for a request, and want the output.
	line, want func(accesslog.Request) string
}

const (
	grokOne = `
		interceptors = ["parse"]
		[interceptors.parse]
		type = "grok"
		output = "json"
		patterns = ['%{COMBINEDAPACHELOG}']`
	grokAndDate = `
		interceptors = ["parse", "time"]
		[interceptors.parse]
		type = "grok"
		output = "json"
		patterns = ['%{COMBINEDAPACHELOG}']
		[interceptors.time]
		type = "date"
		from_field = "timestamp"
		to_field = "@timestamp"
		formats = ["dd/MMM/yyyy:HH:mm:ss Z"]`
	grokTen = `
		interceptors = ["parse"]
		[interceptors.parse]
		type = "grok"
		output = "json"
		failure_header = "failure"
		patterns = [
			'%{SYSLOGLINE}', '%{SYSLOG5424LINE}', '%{HAPROXYHTTP}', '%{HTTPD_ERRORLOG}', '%{ELB_ACCESS_LOG}', '%{SQUID3}',
			'%{CATALINALOG}', '%{MONGO3_LOG}', '%{TIMESTAMP_ISO8601:time} %{LOGLEVEL:level} %{GREEDYDATA:message}',
			'%{COMBINEDAPACHELOG}',
		]`
	dissect = `
		interceptors = ["parse"]
		[interceptors.parse]
		type = "dissect"
		patterns = ['%{ip} %{} %{} [%{time}] "%{method} %{path} %{}" %{status} %{bytes} "%{referer}" "%{agent}"']
		convert = { status = "int", bytes = "int" }`
	keysAndValues = `
		interceptors = ["parse"]
		[interceptors.parse]
		type = "kv"
		convert = { status = "int", bytes = "int" }`
)

var builtIns = []builtIn{
	{"grok and date", grokAndDate, accesslog.Request.Line, withTimestamp},
	{"dissect", dissect, accesslog.Request.Line, accesslog.Request.JSON},
	{"kv, on logfmt", keysAndValues, logfmt, accesslog.Request.JSON},
	{"Container lines", `format = "container"`, criLine, accesslog.Request.Line},
	{"grok, one pattern", grokOne, accesslog.Request.Line, ecs},
	{"grok, the last of ten patterns", grokTen, accesslog.Request.Line, ecs},
	{"grok, none of ten patterns", grokTen, logfmt, logfmt},
}

// parsers sets the built-in jobs beside the Rust filter.
func (l *lab) parsers(context.Context) ([]contender, error) {
	all := []contender{l.tailToFile("The Rust filter", l.sluice(), throughMemory, l.Events)}
	for _, job := range builtIns {
		all = append(all, l.builtIn(job, l.Events/2))
	}
	return all, nil
}

func (l *lab) builtIn(job builtIn, events int) contender {
	textOf := func(line func(accesslog.Request) string) *corpus.Text {
		return corpus.New(l.raw.Period(), func(n int) string { return line(accesslog.Nth(n)) })
	}
	input := textOf(job.line)
	want := textOf(job.want).Digest(events)
	return contender{job.name, func(ctx context.Context, dir string) (report.Figures, error) {
		if err := l.input(filepath.Join(dir, "in", "access.log"), input, events); err != nil {
			return nil, err
		}
		sluice := l.sluice()
		p, err := l.start(ctx, dir, sluice, route{BuiltIn: job.config}, sluice.drain)
		if err != nil {
			return nil, err
		}
		return measure(ctx, meter.Group{p}, 0, filesOf(dir), want)
	}}
}

func logfmt(r accesslog.Request) string {
	return fmt.Sprintf(`ip=%s time=%q method=%s path=%q status=%d bytes=%d referer=%s agent=%q`,
		r.IP, r.Time, r.Method, r.Path, r.Status, r.Bytes, r.Referer, r.Agent)
}

func timeOf(r accesslog.Request) time.Time {
	t, _ := time.Parse("02/Jan/2006:15:04:05 -0700", r.Time) // accesslog writes it so
	return t.UTC()
}

func criLine(r accesslog.Request) string {
	return timeOf(r).Format("2006-01-02T15:04:05") + ".123456789Z stdout F " + r.Line()
}

// ecs returns the request in the fields of the Elastic Common Schema.
func ecs(r accesslog.Request) string {
	return fmt.Sprintf(`{"source":{"address":%q},"timestamp":%q,"http":{"request":{"method":%q,"referrer":%q},"version":"1.1",`+
		`"response":{"status_code":%d,"body":{"bytes":%d}}},"url":{"original":%q},"user_agent":{"original":%q}}`,
		r.IP, r.Time, r.Method, r.Referer, r.Status, r.Bytes, r.Path, r.Agent)
}

func withTimestamp(r accesslog.Request) string {
	return strings.TrimSuffix(ecs(r), "}") + timeOf(r).Format(`,"@timestamp":"2006-01-02T15:04:05.000Z"}`)
}
