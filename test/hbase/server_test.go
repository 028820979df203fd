//go:build integration

package hbase

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"github.com/sluice-stream/sluice/connectors/hbase"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// maxCell is low, so that a cell over it shares its request with others.
const maxCell = 100_000

// maxRequest is below the size of a batch.
const maxRequest = 1 << 20

var server *servers.HBase

func TestMain(m *testing.M) {
	logrus.SetOutput(io.Discard)
	config := servers.HBaseConfig{Properties: map[string]string{
		"hbase.server.keyvalue.maxsize": fmt.Sprint(maxCell),
		"hbase.ipc.max.request.size":    fmt.Sprint(maxRequest),
		// It must outlast being stopped by a signal.
		"zookeeper.session.timeout.localHBaseCluster": "90000",
	}}
	var err error
	if server, err = servers.StartHBase(context.Background(), config); err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	binary.Main(m)
}

// rows holds cells by row key and column.
type rows map[string]map[string]string

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// admin returns a client of the master. It has no Close.
func admin() gohbase.AdminClient { return gohbase.NewAdminClient(server.ZooKeeper) }

// create makes a table with one family, and a further region from each split key on.
func create(t *testing.T, table, family string, splits ...string) {
	t.Helper()
	var keys [][]byte
	for _, key := range splits {
		keys = append(keys, []byte(key))
	}
	must(t, admin().CreateTable(hrpc.NewCreateTable(patient(t), []byte(table), map[string]map[string]string{family: nil}, hrpc.SplitKeys(keys))))
}

func scan(t *testing.T, table string) rows {
	t.Helper()
	client := gohbase.NewClient(server.ZooKeeper)
	defer client.Close()
	request, err := hrpc.NewScanStr(patient(t), table)
	must(t, err)
	found := rows{}
	for scanner := client.Scan(request); ; {
		result, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			return found
		}
		must(t, err)
		cells := map[string]string{}
		for _, cell := range result.Cells {
			found[string(cell.Row)] = cells
			cells[string(cell.Qualifier)] = string(cell.Value)
		}
	}
}

func expect(t *testing.T, table string, want rows) {
	t.Helper()
	got := scan(t, table)
	for key, cells := range want {
		if !maps.Equal(got[key], cells) {
			t.Fatalf("row %.80q is %.80q, want %.80q", key, got[key], cells)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("the table has %d rows, want %d", len(got), len(want))
	}
}

// agent is one whose source "in" feeds the sink "store".
type agent struct {
	*agenttest.Agent
	t *testing.T
}

func start(t *testing.T, table, keys string) agent {
	t.Helper()
	return agent{t: t, Agent: agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{hbase.Sink}, Config: config(table, keys)})}
}

func config(table, keys string) string {
	return fmt.Sprintf(`
[sources.in]
type = "feed"
channels = ["events"]
[channels.events]
type = "memory"
[sinks.store]
type = "hbase"
channel = "events"
zookeeper = [%q]
table = %q
column_family = "d"
%s`, server.ZooKeeper, table, keys)
}

// settled waits until the sink has delivered and set aside so many events in all.
func (a agent) settled(delivered, dead int) {
	a.t.Helper()
	agenttest.Eventually(a.t, "the events are settled", func() bool {
		account := a.Component("store").Account
		return int(account.Out+account.DeadLettered) >= delivered+dead
	})
	if account := a.Component("store").Account; int(account.Out) != delivered || int(account.DeadLettered) != dead {
		a.t.Fatalf("the account is %+v, want %d delivered and %d dead letters", account, delivered, dead)
	}
}

func (a agent) complains(of string) {
	a.t.Helper()
	agenttest.Eventually(a.t, "health says "+of, func() bool { return strings.Contains(fmt.Sprint(a.Component("store").Health), of) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
