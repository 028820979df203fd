//go:build integration

package hbase

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/tsuna/gohbase/hrpc"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestEventsWaitForTheirTable(t *testing.T) {
	t.Parallel()
	table := []byte("late")
	// Its regions are next to those of "late" in hbase:meta.
	create(t, "late-neighbour", "d")
	a := start(t, "late", "")
	a.Feed("in", numbered(0, 10)...)
	a.complains("the table does not exist")

	create(t, "late", "other")
	a.complains("the table lacks the column family")

	must(t, admin().DisableTable(hrpc.NewDisableTable(patient(t), table)))
	must(t, admin().DeleteTable(hrpc.NewDeleteTable(patient(t), table)))
	create(t, "late", "d")
	a.settled(10, 0)
	expectNumbered(t, "late", 10)
}

func TestEventsWaitForADisabledTable(t *testing.T) {
	t.Parallel()
	table := []byte("disabled")
	create(t, "disabled", "d")
	a := start(t, "disabled", "")
	a.Feed("in", numbered(0, 10)...)
	a.settled(10, 0)

	must(t, admin().DisableTable(hrpc.NewDisableTable(patient(t), table)))
	a.Feed("in", numbered(10, 20)...)
	a.complains("the table is disabled")
	must(t, admin().EnableTable(hrpc.NewEnableTable(patient(t), table)))
	a.settled(20, 0)
	expectNumbered(t, "disabled", 20)
}

// It is not parallel, and so has the server to itself.
func TestRestartMidStream(t *testing.T) {
	create(t, "stream", "d", "8")
	create(t, "latest", "d")
	byID := start(t, "stream", "")
	byKey := start(t, "latest", "row_key = '%{key}'")
	sent := 0
	latest := rows{}
	feed := func() {
		events := numbered(sent, sent+20)
		byID.Feed("in", events...)
		for _, e := range events {
			key := strconv.Itoa(sent % 13)
			byKey.Feed("in", keyed(key, e.Body))
			latest[key] = map[string]string{"payload": e.Body}
			sent++
		}
	}
	feed()
	byID.settled(sent, 0)

	stopped := make(chan error, 1)
	go func() { stopped <- server.Stop() }()
	agenttest.Eventually(t, "the server has stopped", func() bool {
		// Feed only as fast as it is taken, or a full channel would block the test.
		if sent-int(min(byID.Component("store").Out, byKey.Component("store").Out)) < 1000 {
			feed()
		}
		return len(stopped) > 0
	})
	must(t, <-stopped)
	feed()
	byID.complains(fmt.Sprintf("ask ZooKeeper at %s", server.ZooKeeper))

	must(t, server.Start(t.Context()))
	feed()
	byID.settled(sent, 0)
	byKey.settled(sent, 0)
	expectNumbered(t, "stream", sent)
	expect(t, "latest", latest)
	t.Logf("%d events were sent", sent)
}
