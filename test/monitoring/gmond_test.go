//go:build integration

package monitoring

import (
	"encoding/xml"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/net/html/charset"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// gmondConfig replaces the stock one, which multicasts.
const gmondConfig = `
globals { setuid = no  mute = yes }
cluster { name = "test" }
udp_recv_channel { bind = 127.0.0.1  port = %d }
tcp_accept_channel { bind = 127.0.0.1  port = %d }
`

// gmond takes datagrams at one address, and gives what it knows at another.
type gmond struct{ udp, tcp string }

func startGmond(t *testing.T) gmond {
	udp := listenUDP(t)
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = udp.Close()
	_ = tcp.Close() // they only found free ports
	cmd := exec.CommandContext(t.Context(), "gmond", "--foreground", "--conf", "gmond.conf")
	cmd.Stderr = os.Stderr
	cmd.Dir = binary.In(t, map[string]string{
		"gmond.conf": fmt.Sprintf(gmondConfig, udp.LocalAddr().(*net.UDPAddr).Port, tcp.Addr().(*net.TCPAddr).Port),
	}).Dir
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context kills it
	g := gmond{udp.LocalAddr().String(), tcp.Addr().String()}
	agenttest.Eventually(t, "gmond answers", func() bool {
		conn, err := net.Dial("tcp", g.tcp)
		if err == nil {
			defer conn.Close()
			_, err = io.Copy(io.Discard, conn)
		}
		return err == nil
	})
	return g
}

func listenUDP(t *testing.T) net.PacketConn {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

type metric struct {
	Name  string `xml:"NAME,attr"`
	Value string `xml:"VAL,attr"`
	Type  string `xml:"TYPE,attr"`
}

// read returns the metrics by names such as "SOURCE.web.Type".
func (g gmond) read(t *testing.T) map[string]metric {
	conn, err := net.Dial("tcp", g.tcp)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	metrics := map[string]metric{}
	decoder := xml.NewDecoder(conn)
	decoder.CharsetReader = charset.NewReaderLabel
	var page struct {
		Metrics []metric `xml:"CLUSTER>HOST>METRIC"`
	}
	if err := decoder.Decode(&page); err != nil {
		t.Fatal(err)
	}
	for _, m := range page.Metrics {
		if name, ok := strings.CutPrefix(m.Name, "flume."); ok {
			metrics[name] = m
		}
	}
	return metrics
}
