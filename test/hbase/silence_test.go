//go:build integration

package hbase

import (
	"net"
	"syscall"
	"testing"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

// It is not parallel, and so has the server to itself.
func TestDeliveryGoesOnWhenASilentServerIsBack(t *testing.T) {
	create(t, "frozen", "d")
	a := start(t, "frozen", "timeout = '1s'\nmax_backoff = '100ms'")
	a.Feed("in", numbered(0, 10)...)
	a.settled(10, 0)

	must(t, servers.Freeze(server.PID()))
	thaw := func() { must(t, syscall.Kill(server.PID(), syscall.SIGCONT)) }
	t.Cleanup(thaw)
	a.Feed("in", numbered(10, 20)...)
	a.complains("ask ZooKeeper at " + server.ZooKeeper + ": no answer")
	thaw()
	a.settled(20, 0)
	expectNumbered(t, "frozen", 20)
}

// misdirect makes hbase:meta say that the table's first region is at another address, until restore is called.
func misdirect(t *testing.T, table, address string) (restore func()) {
	client := gohbase.NewClient(server.ZooKeeper)
	t.Cleanup(client.Close)
	request, err := hrpc.NewScanRangeStr(patient(t), "hbase:meta", table+",,", table+",,:", hrpc.Families(map[string][]string{"info": {"server"}}))
	must(t, err)
	row, err := client.Scan(request).Next()
	must(t, err)
	set := func(address []byte) {
		put, err := hrpc.NewPut(patient(t), []byte("hbase:meta"), row.Cells[0].Row, map[string]map[string][]byte{"info": {"server": address}})
		must(t, err)
		_, err = client.Put(put)
		must(t, err)
	}
	set([]byte(address))
	return func() { set(row.Cells[0].Value) }
}

func TestASilentRegionServerHoldsBackOnlyItsOwnRows(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	create(t, "halves", "d", "m")
	restore := misdirect(t, "halves", silent.Addr().String())
	a := start(t, "halves", "row_key = '%{key}'\ntimeout = '2s'\nmax_backoff = '100ms'")
	a.Feed("in", keyed("a", "1"), keyed("y", "2"))
	a.complains("no answer")
	a.Feed("in", keyed("a", "3"), keyed("z", "4"))
	agenttest.Eventually(t, "the other region has its rows", func() bool { return a.Component("store").Out == 2 })

	restore()
	a.settled(4, 0)
	expect(t, "halves", rows{"a": {"payload": "3"}, "y": {"payload": "2"}, "z": {"payload": "4"}})
}
