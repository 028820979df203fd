//go:build integration

package hbase

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestExample(t *testing.T) {
	t.Parallel()
	create(t, "access", "d")
	shell := binary.Example(t, "tail-to-hbase")
	shell.Env = []string{"ZOOKEEPER=" + server.ZooKeeper}
	run := shell.Run(t, 0, "run", "agent.toml", "--drain")

	var got []string
	for _, c := range scan(t, "access") {
		got = append(got, fmt.Sprint(len(c), " ", c["time"], " ", c["client"], " ", c["method"], " ", c["path"], " ", c["status"], " ", c["bytes"]))
	}
	slices.Sort(got)
	binary.SameLines(t, "the rows", got, []string{
		"6 03/Mar/2026:09:15:01 +0000 192.0.2.10 GET / 200 5120",
		"6 03/Mar/2026:09:15:02 +0000 198.51.100.7 POST /cart 201 87",
		"6 03/Mar/2026:09:15:04 +0000 203.0.113.44 GET /missing 404 153",
		"6 03/Mar/2026:09:15:09 +0000 192.0.2.10 GET /checkout 503 0",
	})
	if !strings.Contains(run.Stderr(), "5 events read and 4 delivered") {
		t.Errorf("want the line that is no request set aside:\n%s", run.Stderr())
	}
}
