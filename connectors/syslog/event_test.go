package syslog

import (
	"maps"
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

var (
	arrival = time.Date(2025, 1, 5, 12, 0, 0, 0, time.UTC)
	device  = netip.MustParseAddr("192.0.2.7")
)

func newBuilder(fields ...string) *builder {
	return &builder{source: &source{keep: keepOf(fields), zone: time.FixedZone("", 3600), invalid: new(atomic.Int64)}}
}

func eventsOf(text string, fields ...string) []agenttest.Event {
	b := pipeline.NewBatch()
	newBuilder(fields...).add(b, frame{text: []byte(text)}, device, arrival)
	return agenttest.EventsOf(b)
}

func millis(t *testing.T, stamp string) string {
	at, err := time.Parse(time.RFC3339, stamp)
	if err != nil {
		t.Fatal(err)
	}
	return strconv.FormatInt(at.UnixMilli(), 10)
}

var valid = []struct{ text, body, host, version, time string }{
	{"<34>Jan  4 22:14:15 web1 su: failed", "su: failed", "web1", "", "2025-01-04T21:14:15Z"},
	{"\ufeff<34>JAN 04 22:14:15 web1 su: failed\r\n\x00", "su: failed", "web1", "", "2025-01-04T21:14:15Z"},
	{"<34>Dec 31 23:59:59 fe80:: last year", "last year", "fe80::", "", "2024-12-31T22:59:59Z"},
	{"<34>Feb 1 01:00:00 web1 fast clock", "fast clock", "web1", "", "2025-02-01T00:00:00Z"},
	{"<34>Feb 29 01:00:00 web1", "", "web1", "", "2024-02-29T00:00:00Z"},
	{"<34>2025-01-04T10:00:00.5+02:00 web1 su: relayed", "su: relayed", "web1", "", "2025-01-04T08:00:00.5Z"},
	{`<34>1 2003-10-11T22:14:15.003-07:00 web1 su - ID4 [a b="c"] hi`, `su - ID4 [a b="c"] hi`, "web1", "1", "2003-10-12T05:14:15.003Z"},
	{"<34>1 - - - - - -", "- - - -", "", "1", "2025-01-05T12:00:00Z"},
}

func TestHeadersAreFlumes(t *testing.T) {
	for _, c := range valid {
		want := map[string]string{
			"Facility": "4", "Severity": "2", "priority": "34", "host": c.host, "version": c.version, "timestamp": millis(t, c.time),
		}
		maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
		if e := eventsOf(c.text)[0]; e.Body != c.body || e.NoBody || !maps.Equal(e.Headers, want) {
			t.Errorf("%q: got %+v, want %q and %v", c.text, e, c.body, want)
		}
	}
}

func TestMessagesThatFitNeitherRFCStayWhole(t *testing.T) {
	for text, severity := range map[string]string{
		"link down":                              "0",
		"<>Jan  4 22:14:15 web1 x":               "0",
		"<193>Jan  4 22:14:15 web1 x":            "0",
		"<13>":                                   "5",
		"<13>Jan  4 22:14:15 su: no host":        "5",
		"<13>Jan  4 22:14:15 cron[7]: no host":   "5",
		"<13>Apr 31 22:14:15 web1 no such day":   "5",
		"<13>Jan  4 2025 22:14:15 web1 own date": "5",
		"<13>04/01/2025 22:14 web1 own date":     "5",
		"<13>1 yesterday web1 app - - - x":       "5",
	} {
		e := eventsOf(text)[0]
		if h := e.Headers; e.Body != text || h["flume.syslog.status"] != "Invalid" || h["peer"] != "192.0.2.7" ||
			h["Severity"] != severity || h["timestamp"] != millis(t, "2025-01-05T12:00:00Z") || h["host"] != "" {
			t.Errorf("%q: got %+v", text, e)
		}
	}
}

func TestKeepFields(t *testing.T) {
	for _, c := range [][3]string{
		{"all", "<34>Jan  4 22:14:15 web1 su: x", "<34>Jan  4 22:14:15 web1 su: x"},
		{"all", "<34>1 - web1 su - - - x", "<34>1 - web1 su - - - x"},
		{"timestamp hostname", "<34>1 - web1 su - - - x", "- web1 su - - - x"},
		{"priority", "<34>Jan  4 22:14:15 web1 su: x", "<34>su: x"},
	} {
		if got := eventsOf(c[1], strings.Fields(c[0])...)[0].Body; got != c[2] {
			t.Errorf("keeping %s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func FuzzMessage(f *testing.F) {
	for _, c := range valid {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		events := eventsOf(text)
		trimmed := strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "\r\n\x00")
		if trimmed == "" && len(events) == 0 {
			return
		}
		e := events[0]
		if e.NoBody || !strings.HasSuffix(trimmed, e.Body) || (e.Headers["flume.syslog.status"] != "") != (e.Body == trimmed) {
			t.Fatalf("got %+v", e)
		}
	})
}

func BenchmarkMessage(b *testing.B) {
	u := newBuilder()
	batch := pipeline.NewBatch()
	text := []byte(valid[0].text)
	b.ReportAllocs()
	for b.Loop() {
		u.add(batch, frame{text: text}, device, arrival)
		if batch.Len() == 1000 {
			batch.Release()
			batch = pipeline.NewBatch()
		}
	}
}
