package servers

import (
	"context"
	"errors"
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
	"strconv"
)

const (
	hbaseVersion      = "2.6.4-hadoop3"
	hbaseShellVersion = "2.4.17"
)

// HBaseConfig describes an HBase. The zero value is one on free ports.
type HBaseConfig struct {
	// Port is ZooKeeper's. Zero picks a free one.
	Port int
	// Properties add to and override hbase-site.xml.
	Properties map[string]string
}

// HBase is a master, a region server and ZooKeeper in one process. Its log is
// on the local filesystem, which it does not sync: only Stop keeps all data.
type HBase struct {
	server
	// ZooKeeper is the host:port at which clients find it.
	ZooKeeper string
}

// StartHBase returns an HBase that is ready for clients. Close it when done.
func StartHBase(ctx context.Context, config HBaseConfig) (*HBase, error) {
	lib, err := fetch(ctx, "hbase", jar("org.apache.hbase", "hbase-server", hbaseVersion))
	if err != nil {
		return nil, err
	}
	h := new(HBase)
	if err := h.launch(ctx, "hbase", func() error { return h.prepare(lib, config) }); err != nil {
		return nil, err
	}
	return h, nil
}

// PID returns the id of its process.
func (h *HBase) PID() int { return h.processes[0].pid }

// ShellCommand returns the command line of `hbase shell`.
func (h *HBase) ShellCommand(ctx context.Context) ([]string, error) {
	lib, err := fetch(ctx, "hbase-shell", jar("org.apache.hbase", "hbase-shell", hbaseShellVersion))
	return h.java(lib, "org.jruby.JarBootstrapMain"), err
}

// java is the command line of a JVM that has the server's settings.
func (h *HBase) java(lib string, classAndArgs ...string) []string {
	options := []string{"-Xmx512m", "-Djava.io.tmpdir=" + h.dir}
	for _, name := range []string{
		"java.io", "java.lang", "java.lang.reflect", "java.nio", "java.util", "java.util.concurrent",
		"jdk.internal.misc", "jdk.internal.ref", "sun.nio.ch",
	} {
		options = append(options, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	return javaArgs(h.dir+string(filepath.ListSeparator)+lib, append(options, classAndArgs...)...)
}

func (h *HBase) prepare(lib string, config HBaseConfig) error {
	ports := []int{config.Port, 0, 0}
	if err := assignPorts(ports); err != nil {
		return err
	}
	h.ZooKeeper = loopback(ports[0])

	h.processes = []*process{{
		name:  "hbase",
		args:  h.java(lib, "org.apache.hadoop.hbase.master.HMaster", "start"),
		ports: ports,
		ready: logged("Master has completed initialization"),
	}}

	properties := h.defaults(ports[0], ports[1], ports[2])
	maps.Copy(properties, config.Properties)
	return errors.Join(
		os.WriteFile(filepath.Join(h.dir, "hbase-site.xml"), hbaseSite(properties), 0o600),
		writeProperties(filepath.Join(h.dir, "log4j.properties"), map[string]string{
			"log4j.rootLogger":                            "INFO,out",
			"log4j.appender.out":                          "org.apache.log4j.ConsoleAppender",
			"log4j.appender.out.layout":                   "org.apache.log4j.PatternLayout",
			"log4j.appender.out.layout.ConversionPattern": "%d %p %c{1}: %.500m%n",
		}))
}

// defaults keep every port on loopback, where the built-in ZooKeeper binds by itself.
func (h *HBase) defaults(zooKeeper, master, regionServer int) map[string]string {
	return map[string]string{
		"hbase.tmp.dir":                          filepath.Join(h.dir, "tmp"),
		"hbase.rootdir":                          "file://" + filepath.Join(h.dir, "data"),
		"hbase.unsafe.stream.capability.enforce": "false",
		"hbase.wal.provider":                     "filesystem",

		"hbase.zookeeper.quorum":              "127.0.0.1",
		"hbase.zookeeper.property.clientPort": strconv.Itoa(zooKeeper),
		"hbase.master.hostname":               "localhost",
		"hbase.master.ipc.address":            "127.0.0.1",
		"hbase.master.port":                   strconv.Itoa(master),
		"hbase.master.info.port":              "-1",
		"hbase.unsafe.regionserver.hostname":  "localhost",
		"hbase.regionserver.ipc.address":      "127.0.0.1",
		"hbase.regionserver.port":             strconv.Itoa(regionServer),
		"hbase.regionserver.info.port":        "-1",
		// Otherwise a standalone HBase ignores the two ports above.
		"hbase.localcluster.assign.random.ports": "false",

		"hbase.master.wait.on.regionservers.timeout":  "100",
		"hbase.master.wait.on.regionservers.interval": "100",
	}
}

func hbaseSite(properties map[string]string) []byte {
	text := []byte("<configuration>\n")
	for key, value := range properties {
		text = fmt.Appendf(text, "<property><name>%s</name><value>%s</value></property>\n", key, html.EscapeString(value))
	}
	return append(text, "</configuration>\n"...)
}
