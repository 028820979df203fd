package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sluice-stream/sluice/connectors/internal/zookeeper"
)

// registration is what a broker writes about itself in ZooKeeper.
type registration struct {
	Endpoints []string          `json:"endpoints"`
	Protocols map[string]string `json:"listener_security_protocol_map"`
}

// BrokersInZooKeeper returns the brokers that have registered in a ZooKeeper, given as "host:port,host:port/root".
func (c *Cluster) BrokersInZooKeeper(ctx context.Context, connect string) (brokers []string, err error) {
	servers, root, _ := strings.Cut(connect, "/")
	ids := path.Join("/", root, "brokers", "ids")
	for server := range strings.SplitSeq(servers, ",") {
		server = strings.TrimSpace(server)
		if _, _, err := net.SplitHostPort(server); err != nil {
			server = net.JoinHostPort(server, "2181")
		}
		err = zookeeper.Ask(ctx, server, MaxTimeout, func(session *zk.Conn) (err error) {
			brokers, err = c.registered(session, ids)
			return err
		})
		if err == nil {
			return brokers, nil
		}
		err = fmt.Errorf("find brokers in %s of ZooKeeper at %s: %w", ids, server, err)
	}
	return nil, err
}

func (c *Cluster) registered(session *zk.Conn, ids string) (brokers []string, _ error) {
	children, _, err := session.Children(ids)
	if err != nil {
		return nil, err
	}
	for _, id := range children {
		var r registration
		data, _, err := session.Get(path.Join(ids, id))
		if err == nil {
			err = json.Unmarshal(data, &r)
		}
		if err != nil && !errors.Is(err, zk.ErrNoNode) { // it may just have left
			return nil, fmt.Errorf("broker %s: %w", id, err)
		}
		for _, endpoint := range r.Endpoints {
			listener, address, _ := strings.Cut(endpoint, "://")
			if listener == c.protocol() || r.Protocols[listener] == c.protocol() {
				brokers = append(brokers, address)
			}
		}
	}
	if brokers == nil {
		return nil, fmt.Errorf("none has a %s listener; set brokers instead", c.protocol())
	}
	return brokers, nil
}

// protocol is Kafka's name for the cluster's security.
func (c *Cluster) protocol() string {
	name := "PLAINTEXT"
	if c.TLS != nil {
		name = "SSL"
	}
	if c.SASL != nil {
		name = "SASL_" + name
	}
	return name
}
