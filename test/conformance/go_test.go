//go:build integration

package conformance

import "testing"

func TestGoSurvivesAPanicAndKnowsTimeZones(t *testing.T) {
	h := golang.project(t, "zones")
	expect(t, h.run(event{body: "Asia/Kolkata"}, event{body: ""}, event{body: "America/New_York"}, event{body: "Mars/Olympus"}),
		"1 05:30 IST", "3 19:00 EST",
		"failed: panic: runtime error: index out of range [0] with length 0 (at main.go:15)", "failed: unknown time zone Mars/Olympus")
}
