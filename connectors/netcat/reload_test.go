package netcat

import (
	"io"
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestAfterAReloadASenderDoesNotWaitForAReplyThatCannotCome(t *testing.T) {
	a := listentest.Start(t, Source, "", "")
	resume := a.Stall()
	conn := a.Dial("one\n")
	agenttest.Eventually(t, "the line is read", func() bool { return a.Component("main").In == 1 })
	a.Replace("renamed", Source, "", "")
	if replies, err := io.ReadAll(conn); err != nil || len(replies) > 0 {
		t.Fatalf("got %q, %v", replies, err)
	}
	a.Write(conn, "two\n")
	resume()
	if got := agenttest.Bodies(a.Await("out", 2)); !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("got %q", got)
	}
}

func TestAConnectionOutlastsANewEncodingOnlyWithTheSameLineFeed(t *testing.T) {
	a := listentest.Start(t, Source, "", "")
	conn := a.Dial("one\n")
	a.Await("out", 1)
	a.Replace("latin", Source, `encoding = "Latin-1"`, "")
	agenttest.Eventually(t, "the connection moves", func() bool { return a.Metric("latin", "connections") == 1 })
	a.Write(conn, "caf\xe9\n")
	if got := agenttest.Bodies(a.Await("out", 2)); !slices.Equal(got, []string{"one", "café"}) {
		t.Errorf("got %q", got)
	}
	a.Replace("wide", Source, `encoding = "UTF-16LE"`, "")
	if replies, err := io.ReadAll(conn); err != nil || string(replies) != "OK\nOK\n" {
		t.Errorf("got %q, %v", replies, err)
	}
}
