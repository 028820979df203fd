package servers

import (
	"context"
	"path/filepath"
	"strconv"
)

// ZooKeeperConfig describes a server. There is nothing to choose.
type ZooKeeperConfig struct{}

// ZooKeeper is one server with no quorum.
type ZooKeeper struct {
	server
	// Addr is its host:port.
	Addr string
}

// StartZooKeeper returns a server that is ready for clients. Close it when done.
func StartZooKeeper(ctx context.Context, _ ZooKeeperConfig) (*ZooKeeper, error) {
	lib, err := fetch(ctx, "zookeeper",
		jar("org.apache.zookeeper", "zookeeper", "3.8.6"),
		jar("io.dropwizard.metrics", "metrics-core", "4.1.12.1"),
		jar("org.xerial.snappy", "snappy-java", "1.1.10.5"))
	if err != nil {
		return nil, err
	}
	z := &ZooKeeper{}
	if err := z.launch(ctx, "zookeeper", func() error { return z.prepare(lib) }); err != nil {
		return nil, err
	}
	return z, nil
}

func (z *ZooKeeper) prepare(lib string) error {
	ports := make([]int, 1)
	if err := assignPorts(ports); err != nil {
		return err
	}
	z.Addr = loopback(ports[0])
	file := filepath.Join(z.dir, "zoo.cfg")
	z.processes = []*process{{
		name: "zookeeper", ports: ports, ready: logged("Using checkIntervalMs"),
		args: javaArgs(lib, "-Xmx64m", "org.apache.zookeeper.server.ZooKeeperServerMain", file),
	}}
	return writeProperties(file, map[string]string{
		"dataDir": filepath.Join(z.dir, "data"), "clientPortAddress": "127.0.0.1", "clientPort": strconv.Itoa(ports[0]),
		"admin.enableServer": "false", // it would listen on every interface
	})
}
