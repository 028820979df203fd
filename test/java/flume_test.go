//go:build integration

package java

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/internal/flume"
	"github.com/sluice-stream/sluice/test/servers"
)

// The channels of testdata/flume.conf. Those of the first list get the lines of the logs.
var (
	fedByLogs = []string{"etl", "split", "low", "mid", "high", "polled", "driven"}
	channels  = append([]string{"netcat", "http", "spool"}, fedByLogs...)
)

// host is the directory of one agent.
type host struct {
	binary.Shell
	t            *testing.T
	netcat, http int
}

func newHost(t *testing.T) *host {
	h := &host{t: t, Shell: binary.In(t, map[string]string{
		"flume.conf": binary.Shell{}.Read(t, binary.Checkout("test/java/testdata/flume.conf")),
		"spool/a":    "two\nlines",
	})}
	h.Env = []string{"LC_ALL=C.UTF-8"}
	for _, channel := range channels {
		must(t, os.MkdirAll(filepath.Join(h.Dir, "out", channel), 0o755))
	}
	var err error
	h.netcat, err = servers.FreePort()
	must(t, err)
	h.http, err = servers.FreePort()
	must(t, err)
	h.writeLogs(0)
	return h
}

func (h *host) options(channel string) []string {
	return []string{
		"-Duser.home=" + h.Dir, "-Ddir=" + h.Dir, "-Dchannel=" + channel, fmt.Sprint("-Dnetcat=", h.netcat), fmt.Sprint("-Dhttp=", h.http),
	}
}

const (
	linesPerRound = 500
	fewPerRound   = 20
)

// writeLogs appends one round of lines. Every tenth is not JSON.
func (h *host) writeLogs(round int) {
	var lines []string
	for n := round * linesPerRound; n < (round+1)*linesPerRound; n++ {
		if n%10 == 3 {
			lines = append(lines, fmt.Sprint("broken ", n))
		} else {
			lines = append(lines, fmt.Sprintf(`{"ts":%d,"user":"zoë","items":["%[1]d.a","%[1]d.b"]}`, n))
		}
	}
	h.Append(h.t, "in/app.log", binary.Text(lines...))
	h.Append(h.t, "in/few.log", binary.Text(binary.Numbered("row %d", round*fewPerRound, (round+1)*fewPerRound)...))
}

// send gives the listeners their input, and returns their replies.
func (h *host) send(until func(string, func() bool)) (replies []string) {
	dial := func(port int) (conn net.Conn) {
		until("it listens", func() bool {
			conn, _ = net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)) // nil until it does
			return conn != nil
		})
		return conn
	}
	conn := dial(h.netcat)
	defer conn.Close()
	_, err := io.WriteString(conn, "one\ntwo\n")
	must(h.t, err)
	must(h.t, conn.(*net.TCPConn).CloseWrite())
	reply, err := io.ReadAll(conn)
	must(h.t, err)
	replies = append(replies, string(reply))

	must(h.t, dial(h.http).Close())
	for _, target := range []string{"/a?e=1&e=2", "/b?other=1"} {
		response, err := http.Get(fmt.Sprint("http://127.0.0.1:", h.http, target))
		must(h.t, err)
		must(h.t, response.Body.Close())
		replies = append(replies, response.Status[:3])
	}
	return replies
}

// arrived returns a channel's whole lines, each with its headers sorted.
func (h *host) arrived(channel string) (lines []string) {
	files, _ := filepath.Glob(filepath.Join(h.Dir, "out", channel, "*")) // the pattern is valid
	for _, file := range files {
		text, _ := os.ReadFile(file) // Sluice may have removed it, to recover from a kill
		for line := range strings.Lines(string(text)) {
			if list, body, _ := strings.Cut(line[1:], "} "); strings.HasSuffix(body, "\n") {
				lines = append(lines, fmt.Sprint(slices.Sorted(strings.SplitSeq(list, ", ")), body))
			}
		}
	}
	return lines
}

func (h *host) distinct(channel string) []string {
	return slices.Compact(slices.Sorted(slices.Values(h.arrived(channel))))
}

// await waits for all that some rounds must bring. mid gets every line, and low and high share those that it only copies.
func (h *host) await(until func(string, func() bool), rounds int) {
	lines := rounds * linesPerRound
	for channel, count := range map[string]int{
		"etl": lines * 9 / 10, "split": lines * 18 / 10, "mid": lines, "polled": lines, "driven": rounds * fewPerRound,
		"netcat": 2, "http": 2, "spool": 1,
	} {
		until(fmt.Sprintf("%s has %d events", channel, count), func() bool { return len(h.distinct(channel)) >= count })
	}
	until("low and high have theirs", func() bool {
		sharded := slices.Concat(h.distinct("low"), h.distinct("high"))
		own := slices.DeleteFunc(h.distinct("mid"), func(line string) bool { return !strings.Contains(line, "shard="+midsNumber) })
		return len(sharded)+len(own) >= lines
	})
}

// midsNumber is the place of mid in Flume's order of the channels.
const midsNumber = "2"

// Sluice runs the plugins on Java 8 here, and the other tests use the Java on the PATH.
func TestPluginsGiveTheSameAsInFlumeAlsoThroughKills(t *testing.T) {
	home := flumeHome(t)
	theirs := newHost(t)
	ours := newHost(t)
	ours.Env = append(ours.Env, "JAVA_HOME="+java8(t), "FLUME_HOME="+home)
	args := []string{"-n", "a1", "-f", "flume.conf"}
	start := func() *binary.Process {
		return ours.Start(t, slices.Concat([]string{"agent"}, args, ours.options("file"), servers.QuickStart)...)
	}
	classPath := strings.Join([]string{home + "/lib/*", home + "/plugins.d/example/lib/*", home + "/plugins.d/example/libext/*"}, ":")
	reference := flume.Start(t, theirs.Shell, nil, append(theirs.options("memory"), "-cp", classPath), args...)
	agent := start()

	binary.SameLines(t, "the replies", ours.send(agent.Until), theirs.send(reference.Until))
	theirs.await(reference.Until, 1)
	ours.await(agent.Until, 1)
	for _, channel := range channels {
		same := binary.SameLines
		if channel == "mid" { // each batch's required events come before its optional ones
			same = binary.SameSet
		}
		same(t, channel, ours.arrived(channel), theirs.arrived(channel))
	}
	if pids := jvms(agent.Stderr()); len(pids) != 1 {
		t.Errorf("the plugins have the JVMs %v, want one", pids)
	}

	// The JVM is frozen while each round comes, so that batches are under way when it is killed.
	const rounds = 3
	signalJVM(t, agent.Stderr(), syscall.SIGSTOP)
	ours.writeLogs(1)
	signalJVM(t, agent.Stderr(), syscall.SIGKILL)
	agent.AwaitLog("the JVM ended with signal: killed")
	ours.writeLogs(2)
	agent.Until("a new JVM works", func() bool { return len(ours.distinct("polled")) > linesPerRound })
	frozen := signalJVM(t, agent.Stderr(), syscall.SIGSTOP)
	agent.Kill()
	awaitGone(t, frozen)
	agent = start()

	theirs.writeLogs(1)
	theirs.writeLogs(2)
	theirs.await(reference.Until, rounds)
	ours.await(agent.Until, rounds)
	agent.Stop()
	awaitGone(t, jvms(agent.Stderr())[0])
	for _, channel := range channels {
		binary.SameLines(t, channel+" after the kills", ours.distinct(channel), theirs.distinct(channel))
	}
}
