//go:build integration

package e2e

import (
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestTheAccessLogExample(t *testing.T) {
	const lines = 1_000_000
	s := binary.Example(t, "access-log")
	s.BuildFilters(t, "access-log-rust", "route-status-rust")
	binary.WantText(t, s.Run(t, 0, "run", "agent.toml", "--drain").Stderr(), "12 events read")
	all := s.Finished(t, "out/all")
	errors := s.Finished(t, "out/errors")

	s.Append(t, "logs/large.log", accesslog.Log(0, lines))
	binary.WantText(t, s.Run(t, 0, "run", "agent.toml", "--drain").Stderr(), "1,000,000 events read")
	binary.SameLines(t, "out/all", s.Finished(t, "out/all")[len(all):], accesslog.Parsed(lines, 0))
	binary.SameLines(t, "out/errors", s.Finished(t, "out/errors")[len(errors):], accesslog.Parsed(lines, 500))
}
