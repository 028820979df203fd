package servers

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	flumeVersion = "1.11.0"
	nettyVersion = "4.1.72.Final"
)

// FlumeConfig describes a Flume agent named "a".
type FlumeConfig struct {
	// Ports is how many free ports its sources need. It is ready once it listens on them all.
	Ports int
	// Properties returns its config file. That must bind each source to loopback.
	Properties func(ports []int) string
}

// Flume is an agent of Apache Flume.
type Flume struct {
	server
	// Addrs holds the host:port of each of its ports.
	Addrs []string

	lib string
}

// StartFlume returns an agent that is ready for senders. Close it when done.
func StartFlume(ctx context.Context, config FlumeConfig) (*Flume, error) {
	lib, err := fetch(ctx, "flume",
		jar("org.apache.flume", "flume-ng-node", flumeVersion),
		jar("org.slf4j", "slf4j-simple", "1.7.36"),
		jar("io.netty", "netty-all", nettyVersion),
		jar("io.netty", "netty-handler", nettyVersion),
		jar("io.netty", "netty-buffer", nettyVersion))
	if err != nil {
		return nil, err
	}
	f := &Flume{lib: lib}
	if err := f.launch(ctx, "flume", func() error { return f.prepare(config) }); err != nil {
		return nil, err
	}
	return f, nil
}

// Tool returns a command that runs one of Flume's own programs.
func (f *Flume) Tool(ctx context.Context, class string, args ...string) *exec.Cmd {
	java := javaArgs(f.lib, "-Xmx128m", class)
	return exec.CommandContext(ctx, java[0], append(java[1:], args...)...)
}

func (f *Flume) prepare(config FlumeConfig) error {
	ports := make([]int, config.Ports)
	if err := assignPorts(ports); err != nil {
		return err
	}
	for _, port := range ports {
		f.Addrs = append(f.Addrs, loopback(port))
	}
	file := filepath.Join(f.dir, "flume.conf")
	f.processes = []*process{{
		name:  "flume",
		args:  javaArgs(f.lib, "-Xmx256m", "org.apache.flume.node.Application", "--name", "a", "--conf-file", file),
		ports: ports,
		ready: f.listening,
	}}
	return os.WriteFile(file, []byte(config.Properties(ports)), 0o600)
}

func (f *Flume) listening(ctx context.Context, _ string) error {
	for _, addr := range f.Addrs {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		_ = conn.Close() // nothing was written
	}
	return nil
}

// FlumeClassPath returns the jars of a Flume that the caller runs itself, with its taildir source, its Kafka source
// and sink, its HTTP sink, its UUID interceptor and its blob handler. Its HDFS sink works if cluster is not nil.
func FlumeClassPath(ctx context.Context, cluster *HDFS) (string, error) {
	lib, err := fetch(ctx, "flume-connectors",
		jar("org.apache.flume", "flume-ng-node", flumeVersion),
		jar("org.apache.flume.flume-ng-sources", "flume-taildir-source", flumeVersion),
		jar("org.apache.flume.flume-ng-sources", "flume-kafka-source", flumeVersion),
		jar("org.apache.flume.flume-ng-sinks", "flume-ng-kafka-sink", flumeVersion),
		jar("org.apache.flume.flume-ng-sinks", "flume-http-sink", flumeVersion),
		jar("org.apache.flume.flume-ng-sinks", "flume-ng-morphline-solr-sink", flumeVersion).alone(),
		jar("org.slf4j", "slf4j-simple", "1.7.36"),
		jar("io.netty", "netty-all", nettyVersion),
		jar("io.netty", "netty-handler", nettyVersion),
		jar("io.netty", "netty-buffer", nettyVersion))
	path := filepath.Join(lib, "*")
	if cluster != nil {
		path += string(filepath.ListSeparator) + filepath.Join(cluster.lib, "*")
	}
	return path, err
}

// JSONLibraries returns a directory with the jars of fastjson and org.json, which many of Flume's plugins use.
func JSONLibraries(ctx context.Context) (string, error) {
	return fetch(ctx, "json-libraries", jar("com.alibaba", "fastjson", "1.2.83").alone(), jar("org.json", "json", "20231013"))
}

// FreePort returns a loopback port for an agent that the caller runs itself. No server is given the same one.
func FreePort() (int, error) { return freePort() }
