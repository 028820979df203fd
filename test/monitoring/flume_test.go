//go:build integration

package monitoring

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

var listeners = []string{"web", "tight", "avro", "thrift", "syslog"}

// unlike matches what the two agents define differently. docs/monitoring.md says how.
var unlike = regexp.MustCompile(`\.(StartTime|EventTakeAttemptCount|BatchEmptyCount|OpenConnectionCount)$` +
	`|^SOURCE\.syslog\.AppendBatch|^CHANNEL\.held\.EventPutAttemptCount|^SINK\.(archive|notes)\.BatchUnderflowCount` +
	`|^SINK\.stuck\.(EventDrainAttemptCount|EventWriteFail|ConnectionFailedCount)`)

// outcome shows that the traffic has gone through, so that agreement is more than one of zeros.
var outcome = map[string]string{
	"SOURCE.web.EventAcceptedCount": "30", "SOURCE.web.EventReadFail": "1", "SINK.next.EventDrainSuccessCount": "25",
	"SINK.next.BatchCompleteCount": "2", "SOURCE.tight.EventReceivedCount": "44", "SOURCE.tight.ChannelWriteFail": "1",
	"CHANNEL.held.ChannelFillPercentage": "73.33333333333333", "SOURCE.thrift.AppendAcceptedCount": "2",
	"SINK.archive.EventDrainSuccessCount": "22", "SINK.notes.EventDrainSuccessCount": "4",
}

const receiverConfig = `
sources.in = { type = "avro", listen = "0", channels = "main" }
channels.main.type = "memory"
sinks.out = { type = "null", channel = "main" }`

func agentFiles(t *testing.T) binary.Shell {
	return binary.In(t, map[string]string{"spool/a.log": strings.Repeat("line\n", 12), "notes/.keep": "", "blocked": "a file, where a sink wants a directory"})
}

// startFlume starts a Flume that reports to Ganglia. That gives the very map that its HTTP reporter would, and
// unlike that reporter it listens on no other interface than loopback.
func startFlume(t *testing.T, options string, config servers.FlumeConfig) *servers.Flume {
	t.Setenv("JAVA_TOOL_OPTIONS", "-Dflume.monitoring.type=ganglia -Dflume.monitoring.pollFrequency=1 "+options)
	defer t.Setenv("JAVA_TOOL_OPTIONS", "")
	return servers.ForTest(t, servers.StartFlume, config)
}

func TestCountersEqualFlumes(t *testing.T) {
	began := time.Now().UnixMilli()
	flumesGmond := startGmond(t)
	ourGmond := startGmond(t)
	_, receiver, _ := net.SplitHostPort(addressOf(binary.In(t, map[string]string{"a.toml": receiverConfig}).Start(t, "run", "a.toml"), "in"))
	testdata := binary.Shell{Dir: "testdata"}

	flume := startFlume(t, "-Dflume.monitoring.hosts="+flumesGmond.udp, servers.FlumeConfig{Ports: len(listeners), Properties: func(ports []int) string {
		values := map[string]string{"DIR": agentFiles(t).Dir, "RECEIVER": receiver}
		for i, name := range listeners {
			values[name] = strconv.Itoa(ports[i])
		}
		return os.Expand(testdata.Read(t, "flume.properties"), func(name string) string { return values[name] })
	}})
	s := agentFiles(t)
	s.Append(t, "agent.toml", testdata.Read(t, "agent.toml"))
	s.Env = []string{"RECEIVER=" + receiver, "GMOND=" + ourGmond.udp}
	sluice := s.Start(t, "run", "agent.toml")
	send(t, flume, func(name string) string { return flume.Addrs[slices.Index(listeners, name)] })
	send(t, flume, func(name string) string { return addressOf(sluice, name) })

	settle(t, func() (differences []string) {
		theirs := flumesGmond.read(t)
		viaGmond := ourGmond.read(t)
		ours := flatJSON(t, addressOf(sluice, "monitoring"))
		differ := func(format string, args ...any) { differences = append(differences, fmt.Sprintf(format, args...)) }
		for name, want := range outcome {
			if ours[name] != want {
				differ("%s is %q, want %s", name, ours[name], want)
			}
		}
		for name := range ours {
			if _, ok := theirs[name]; !ok {
				differ("Flume has no %s", name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(theirs)) {
			value, ok := ours[name]
			start, _ := strconv.ParseInt(value, 10, 64) // 0 is wrong too
			switch alike := !unlike.MatchString(name); {
			case !ok, alike && value != theirs[name].Value:
				differ("%s is %q, and in Flume %q", name, value, theirs[name].Value)
			case viaGmond[name].Type != theirs[name].Type, alike && viaGmond[name] != theirs[name]:
				differ("gmond has %+v, and from Flume %+v", viaGmond[name], theirs[name])
			case strings.HasSuffix(name, ".StartTime") && (start < began || start > time.Now().UnixMilli()):
				differ("%s is %s", name, value)
			}
		}
		return differences
	})
}

// send gives an agent its traffic.
func send(t *testing.T, flume *servers.Flume, address func(source string) string) {
	events := func(body string, n int) []string {
		return slices.Repeat([]string{`{"headers":{},"body":"` + body + `"}`}, n)
	}
	array := func(events ...[]string) string { return "[" + strings.Join(slices.Concat(events...), ",") + "]" }
	request(t, "POST", address("web"), array(events("INFO", 25), events("DEBUG", 5)), http.StatusOK)
	request(t, "POST", address("web"), "[{", http.StatusBadRequest)
	request(t, "POST", address("tight"), array(events("fits", 22)), http.StatusOK)
	request(t, "POST", address("tight"), array(events("does not", 22)), http.StatusServiceUnavailable)

	client := flume.Tool(t.Context(), "testdata/Send.java", "default", address("avro"), "thrift", address("thrift"))
	if output, err := client.CombinedOutput(); err != nil {
		t.Fatalf("Flume's client: %v\n%s", err, output)
	}

	conn, err := net.Dial("tcp", address("syslog"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := fmt.Fprint(conn, strings.Repeat("<13>Jan  2 03:04:05 host app: text\n", 4)); err != nil {
		t.Fatal(err)
	}
}

// flatJSON returns the values of /metrics, which must all be strings, by names such as "SOURCE.web.Type".
func flatJSON(t *testing.T, address string) map[string]string {
	var components map[string]map[string]string
	if err := json.Unmarshal([]byte(request(t, "GET", address+"/metrics", "", http.StatusOK)), &components); err != nil {
		t.Fatal(err)
	}
	values := map[string]string{}
	for component, attributes := range components {
		for attribute, value := range attributes {
			values[component+"."+attribute] = value
		}
	}
	return values
}
