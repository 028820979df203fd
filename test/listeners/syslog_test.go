//go:build integration

package listeners

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const syslogAgent = `
	sources.tcp = { type = "syslog", listen = ":0", channels = "c" }
	sources.udp = { type = "syslog", listen = ":0", channels = "c", protocol = "udp" }
	channels.c.type = "memory"
	sinks.out = { type = "console", channel = "c", format = "json" }`

// awaitBodies returns the bodies of n events, which must all be recent errors of facility local3.
func awaitBodies(t *testing.T, p *binary.Process, n int) (bodies []string) {
	t.Helper()
	p.Until("the events are printed", func() bool { return strings.Count(p.Stdout(), "\n") >= n })
	for _, line := range binary.Lines(p.Stdout()) {
		var e struct {
			Headers map[string]string
			Body    string
		}
		err := json.Unmarshal([]byte(line), &e)
		millis, _ := strconv.ParseInt(e.Headers["timestamp"], 10, 64)
		if h := e.Headers; err != nil || h["Facility"] != "19" || h["Severity"] != "3" || h["host"] == "" ||
			time.Since(time.UnixMilli(millis)).Abs() > 20*time.Minute {
			t.Fatalf("got %s (%v)", line, err)
		}
		bodies = append(bodies, e.Body)
	}
	return bodies
}

func TestLogger(t *testing.T) {
	p := binary.In(t, map[string]string{"agent.toml": syslogAgent}).Start(t, "run", "agent.toml")
	for i, c := range []struct{ protocol, args, message, want string }{
		{"tcp", "--rfc3164", "hello", "app: hello"},
		{"tcp", "--rfc5424=notq", "héllo", "app - - - héllo"},
		{"tcp", "--rfc5424=notq --octet-count", "two\nlines", "app - - - two\nlines"},
		{"udp", "--rfc3164", "hello", "app: hello"},
		{"udp", "--rfc5424=notq,notime --msgid M1", "two\nlines", "app - M1 - two\nlines"},
	} {
		args := fmt.Sprintf("--server 127.0.0.1 --port %s --%s --tag app --priority local3.err %s", portOf(p, c.protocol), c.protocol, c.args)
		run(t, "", "logger", append(strings.Fields(args), c.message)...)
		if got := awaitBodies(t, p, i+1)[i]; got != c.want {
			t.Errorf("logger %s: got %q, want %q", args, got, c.want)
		}
	}
	p.Stop()
}

// rsyslogConfig reads one file of the test's and nothing of the system's, and keeps rsyslog's own messages to itself.
const rsyslogConfig = `
	global(workDirectory="%[1]s" localHostname="relay" net.enableDNS="off" processInternalMessages="on")
	module(load="imfile")
	input(type="imfile" file="%[1]s/in.log" tag="app:" facility="local3" severity="error" ruleset="forward")
	action(type="omfile" file="%[1]s/rsyslog.log")
	ruleset(name="forward") {
		action(type="omfwd" target="127.0.0.1" port="%[2]s" protocol="tcp" %[3]s)
	}`

func TestRsyslog(t *testing.T) {
	for name, c := range map[string]struct{ action, prefix string }{
		"RFC 3164 by lines":   {`template="RSYSLOG_TraditionalForwardFormat"`, "app: "},
		"RFC 3339 by lengths": {`template="RSYSLOG_ForwardFormat" tcp_framing="octet-counted"`, "app: "},
		"RFC 5424 by lengths": {`template="RSYSLOG_SyslogProtocol23Format" tcp_framing="octet-counted"`, "app - - - "},
	} {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			var want []string
			for i := range 5000 {
				fmt.Fprintf(&log, "line %d\n", i)
				want = append(want, fmt.Sprintf("%sline %d", c.prefix, i))
			}
			s := binary.In(t, map[string]string{"agent.toml": syslogAgent, "in.log": log.String()})
			p := s.Start(t, "run", "agent.toml")
			s.Append(t, "rsyslog.conf", fmt.Sprintf(rsyslogConfig, s.Dir, portOf(p, "tcp"), c.action))
			rsyslog := exec.CommandContext(t.Context(), "rsyslogd", "-n", "-i", "NONE", "-f", filepath.Join(s.Dir, "rsyslog.conf"))
			rsyslog.Stderr = os.Stderr
			if err := rsyslog.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = rsyslog.Wait() }) // the test's context kills it
			binary.SameLines(t, "the events", awaitBodies(t, p, len(want)), want)
			p.Stop()
		})
	}
}
