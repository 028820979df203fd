package syslog

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestATLSConnectionOutlastsANewCertificateButNotNewAuthorities(t *testing.T) {
	ca := tlstest.NewCA(t)
	keys := func(clients *tlstest.CA) string {
		cert, key := ca.Issue("agent")
		return fmt.Sprintf("tls = { cert_file = %q, key_file = %q, client_ca_file = %q }", cert, key, clients.File)
	}
	a := listentest.Start(t, Source, keys(ca), "")
	cert, key := ca.Issue("sender")
	config, err := (&tlsconfig.Client{CAFile: ca.File, ServerName: "agent", CertFile: cert, KeyFile: key}).Config()
	if err != nil {
		t.Fatal(err)
	}
	sender := tls.Client(a.Dial(), config)
	a.Write(sender, start+"one\n"+start+"t")
	a.Await("out", 1)

	a.Replace("renewed", Source, keys(ca), "")
	agenttest.Eventually(t, "the connection moves", func() bool { return a.Metric("renewed", "connections") == 1 })
	a.Write(sender, "wo\n")
	if got := agenttest.Bodies(a.Await("out", 2)); !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("got %q", got)
	}

	a.Replace("renewed", Source, keys(tlstest.NewCA(t)), "")
	_, _ = io.ReadAll(sender)
	agenttest.Eventually(t, "the connection is closed", func() bool { return a.Metric("renewed", "connections") == 0 })
}

func TestAMessageThatWaitsOnDiskOutlastsAReload(t *testing.T) {
	a := listentest.Start(t, Source, `max_buffered = "1B"`, "")
	half := strings.Repeat("x", 100_000)
	conn := a.Dial(start + "one\n" + start + half)
	a.Await("out", 1)
	a.Replace("renamed", Source, "", "")
	agenttest.Eventually(t, "the connection moves", func() bool { return a.Metric("renamed", "connections") == 1 })
	a.Write(conn, half+"\n"+start+"three\n")
	if got := agenttest.Bodies(a.Await("out", 3)); !slices.Equal(got, []string{"one", half + half, "three"}) {
		t.Errorf("got %.20q", got)
	}
}

func TestReloadsInQuickSuccessionAndAStopLoseAndLeaveNothing(t *testing.T) {
	for _, protocol := range []string{"tcp", "udp"} {
		t.Run(protocol, func(t *testing.T) {
			keys := fmt.Sprintf("protocol = %q\n", protocol)
			a := listentest.Start(t, Source, keys, "")
			conn := a.Dial()
			var want []string
			for i := range 30 {
				want = append(want, fmt.Sprint("message ", i))
				a.Write(conn, start+want[i]+"\n")
				a.Replace(fmt.Sprint("in", i/3), Source, keys+fmt.Sprintf("max_connections = %d", 10+i), "")
			}
			if err := a.Stop(); err != nil {
				t.Fatal(err)
			}
			if got := agenttest.Bodies(a.Received("out")); !slices.Equal(got, want) {
				t.Errorf("got %q", got)
			}

			var socket io.Closer
			var err error
			if protocol == "tcp" {
				socket, err = net.Listen(protocol, a.Address)
			} else {
				socket, err = net.ListenPacket(protocol, a.Address)
			}
			if err != nil {
				t.Fatal(err)
			}
			defer socket.Close()
			agenttest.Eventually(t, "no goroutine listens", func() bool {
				stacks := make([]byte, 1<<20)
				n := runtime.Stack(stacks, true)
				return !strings.Contains(string(stacks[:n]), "internal/listen.")
			})
		})
	}
}
