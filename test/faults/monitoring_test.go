//go:build integration

package faults

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const monitored = "\nmonitoring.listen = '127.0.0.1:0'\n"

var monitoringPaths = []string{"/healthz", "/readyz", "/metrics", "/metrics/prometheus", "/view.json"}

// healthOf returns what /healthz says, or "" if all is well.
func healthOf(p *binary.Process) string {
	page, status := p.Monitoring("/healthz")
	if status == http.StatusOK {
		return ""
	}
	return page
}

// allMonitoring returns all that the monitoring address shows of the agent's health.
func allMonitoring(t *testing.T, p *binary.Process) string {
	t.Helper()
	var all strings.Builder
	for _, path := range monitoringPaths {
		page, status := p.Monitoring(path)
		if status == http.StatusNotFound {
			t.Fatalf("%s is not found", path)
		}
		all.WriteString(page)
	}
	return all.String()
}

func wantHidden(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%s shows %q: %.400s", what, part, text[max(at-200, 0):])
		}
	}
}
