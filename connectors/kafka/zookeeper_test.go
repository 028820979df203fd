//go:build integration

package kafka

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/sluice-stream/sluice/connectors/internal/zookeeper"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

// Kafka 4 no longer registers in ZooKeeper, so the test writes the entry of an older broker.
func TestSourceFindsItsBrokersInZooKeeper(t *testing.T) {
	t.Parallel()
	addr := servers.ForTest(t, servers.StartZooKeeper, servers.ZooKeeperConfig{}).Addr
	entry := fmt.Appendf(nil, `{"listener_security_protocol_map":{"CLIENT":"PLAINTEXT"},"endpoints":["CLIENT://%s"],"version":4}`, broker.Addr)
	check(t, zookeeper.Ask(t.Context(), addr, time.Minute, func(session *zk.Conn) (err error) {
		for _, node := range []string{"/kafka", "/kafka/brokers", "/kafka/brokers/ids", "/kafka/brokers/ids/1"} {
			must(session.Create(node, entry, 0, zk.WorldACL(zk.PermAll)))
		}
		return nil
	}))
	topic := newTopic(t, "discovered", 1)
	write(t, topic, "", numbered(0, 3)...)
	a := agenttest.Drain(t, setup(fmt.Sprintf("type = 'kafka'\nzookeeper = '%s/kafka'\ntopics = ['%s']\ngroup = '%[2]s'", addr, topic), "type = 'capture'"))
	sameBodies(t, a.Received("out"), numbered(0, 3))

	if _, err := new(client.Cluster).BrokersInZooKeeper(t.Context(), addr); err == nil || !strings.Contains(err.Error(), "find brokers in /brokers/ids") {
		t.Errorf("with the wrong root: %v", err)
	}
}
