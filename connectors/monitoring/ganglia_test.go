package monitoring

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/status"
)

func TestASlowIntervalIsToldToGanglia(t *testing.T) {
	datagrams := gangliaEncoder{hostname: "h", protocol: "3.0", interval: 2 * time.Minute}.
		encode(agent.Status{Components: []status.Component{{Kind: pipeline.KindSink, Name: "k"}}})
	const want = "\x00\x00\x00\x00" + "\x00\x00\x00\x06string\x00\x00" + "\x00\x00\x00\x13h.flume.SINK.k.Type\x00" + "\x00\x00\x00\x04SINK" +
		"\x00\x00\x00\x00" + "\x00\x00\x00\x03" + "\x00\x00\x00\x78" + "\x00\x00\x00\x00"
	if !slices.ContainsFunc(datagrams, func(d []byte) bool { return string(d) == want }) {
		t.Errorf("%q lacks %q", datagrams, want)
	}
}

func listenUDP(t *testing.T, address string) net.PacketConn {
	t.Helper()
	conn, err := net.ListenPacket("udp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(3 * time.Minute))
	return conn
}

func awaitDatagram(t *testing.T, conn net.PacketConn, ending string) {
	t.Helper()
	for datagram := make([]byte, 1500); ; {
		n, _, err := conn.ReadFrom(datagram)
		if err != nil {
			t.Fatal(err)
		} else if strings.HasSuffix(string(datagram[:n]), ending) {
			return
		}
	}
}

func TestAHostThatIsDownShowsInHealthAndStopsNoOther(t *testing.T) {
	down := listenUDP(t, "127.0.0.1:0")
	up := listenUDP(t, "127.0.0.1:0")
	a := agenttest.Start(t, setup(fmt.Sprintf("listen = '0'\nganglia = { hosts = [%q, %q], interval = '100ms' }", down.LocalAddr(), up.LocalAddr())))
	address := addressOf(t, a)
	_ = down.Close()
	agenttest.Eventually(t, "health names the host", func() bool {
		return strings.Contains(get(t, address+"/healthz").body, `agent "monitoring": report to Ganglia at `+down.LocalAddr().String())
	})

	a.Feed("in", agenttest.Lines("one", "two")...)
	const two = "EventDrainSuccessCount\x00\x00\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x02%s\x00\x00" + "\x00\x00\x00\x012\x00\x00\x00"
	awaitDatagram(t, up, two)
	awaitDatagram(t, listenUDP(t, down.LocalAddr().String()), two)
	agenttest.Eventually(t, "all is well", func() bool { return len(a.Status().Problems) == 0 })
}
