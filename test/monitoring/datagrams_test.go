//go:build integration

package monitoring

import (
	"fmt"
	"maps"
	"regexp"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

const (
	idleFlume = `
a.sources = in
a.sources.in.type = netcat
a.sources.in.bind = 127.0.0.1
a.sources.in.port = %d
a.sources.in.channels = main
a.channels = main
a.channels.main.type = memory
a.channels.main.capacity = 500`

	idleSluice = `
sources.in = { type = "netcat", listen = "0", channels = "main" }
channels.main = { type = "memory", capacity = 500 }
sinks.out = { type = "null", channel = "main" }
monitoring.ganglia = { hosts = %q, protocol = %q, interval = "1s" }`
)

// Today's gmond no longer reads protocol 3.0, so only Flume's own bytes can vouch for it.
func TestDatagramsEqualFlumes(t *testing.T) {
	const attributes = 10 // of a memory channel
	for protocol, perAttribute := range map[string]int{"3.0": 1, "3.1": 2} {
		t.Run(protocol, func(t *testing.T) {
			theirs := collect(t, attributes*perAttribute, func(address string) {
				startFlume(t, fmt.Sprintf("-Dflume.monitoring.hosts=%s -Dflume.monitoring.isGanglia3=%t", address, protocol == "3.0"),
					servers.FlumeConfig{Ports: 1, Properties: func(ports []int) string { return fmt.Sprintf(idleFlume, ports[0]) }})
			})
			ours := collect(t, attributes*perAttribute, func(address string) {
				binary.In(t, map[string]string{"a.toml": fmt.Sprintf(idleSluice, address, protocol)}).Start(t, "run", "a.toml")
			})
			if !maps.Equal(ours, theirs) {
				t.Errorf("Sluice sent\n%#v\nand Flume\n%#v", ours, theirs)
			}
		})
	}
}

var ofChannel = regexp.MustCompile(`CHANNEL\.main\.`)
var epochMillis = regexp.MustCompile(`\x0d\d{13}`)

// collect returns the first n different datagrams about the channel, with its start time blanked.
func collect(t *testing.T, n int, start func(address string)) map[string]bool {
	conn := listenUDP(t)
	start(conn.LocalAddr().String())
	_ = conn.SetDeadline(time.Now().Add(2 * time.Minute))
	datagrams := map[string]bool{}
	for buffer := make([]byte, 1500); len(datagrams) < n; {
		size, _, err := conn.ReadFrom(buffer)
		if err != nil {
			t.Fatalf("after %d datagrams: %v", len(datagrams), err)
		}
		if ofChannel.Match(buffer[:size]) {
			datagrams[epochMillis.ReplaceAllString(string(buffer[:size]), "(time)")] = true
		}
	}
	return datagrams
}
