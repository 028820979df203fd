package relaytest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

// Mode is one way to set up both agents: keys for Sluice's ends, and properties for Flume's.
type Mode struct {
	Source, Sink           string
	FlumeSource, FlumeSink []string
}

// ThroughFlume sends events from Sluice to a real Flume and on to Sluice again, in each mode.
// Then Flume's own client sends to the first mode's source.
func (p Protocol) ThroughFlume(t *testing.T, modes ...Mode) {
	var receivers []*listentest.Agent
	for _, mode := range modes {
		receivers = append(receivers, listentest.Start(t, p.Source, mode.Source, ""))
	}
	flume := servers.ForTest(t, servers.StartFlume, servers.FlumeConfig{Ports: len(modes), Properties: func(ports []int) string {
		var lines, names []string
		for i, mode := range modes {
			name := fmt.Sprint("n", i)
			_, port, _ := net.SplitHostPort(receivers[i].Address)
			set := func(kind string, own []string, common ...string) {
				for _, property := range slices.Concat(own, common) {
					lines = append(lines, fmt.Sprintf("a.%s.%s.%s", kind, name, property))
				}
			}
			set("sources", mode.FlumeSource, "type="+p.Source.Type, "channels="+name, "bind=127.0.0.1", fmt.Sprint("port=", ports[i]))
			set("channels", nil, "type=memory", "capacity=10000", "keep-alive=1")
			set("sinks", mode.FlumeSink, "type="+p.Sink.Type, "channel="+name, "hostname=127.0.0.1", "port="+port)
			names = append(names, name)
		}
		return fmt.Sprintf("a.sources=%[1]s\na.channels=%[1]s\na.sinks=%[1]s\n%s", strings.Join(names, " "), strings.Join(lines, "\n"))
	}})

	events := Events(1000)
	for i, mode := range modes {
		p.Sender(t, flume.Addrs[i], mode.Sink).Feed("in", events...)
	}
	for i := range events {
		events[i].ID = pipeline.ID{}
	}
	for i, receiver := range receivers {
		got := slices.Clone(receiver.Await("out", len(events)))
		for i := range got {
			got[i].ID = pipeline.ID{}
		}
		if !reflect.DeepEqual(got, events) {
			t.Errorf("mode %d: %d events came back, and the first is %+v", i, len(got), got[0])
		}
	}

	properties := filepath.Join(t.TempDir(), "client.properties")
	text := fmt.Sprintf("client.type=%s\nhosts=h\nhosts.h=%s", map[string]string{"avro": "default", "thrift": "thrift"}[p.Sink.Type], receivers[0].Address)
	client := flume.Tool(t.Context(), "org.apache.flume.client.avro.AvroCLIClient", "--rpcProps", properties)
	client.Stdin = strings.NewReader("one\ntwo\n")
	if err := os.WriteFile(properties, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := client.CombinedOutput()
	if got := agenttest.Bodies(receivers[0].Await("out", len(events)+2)[len(events):]); err != nil || !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("Flume's client sent %q: %v\n%s", got, err, output)
	}
}
