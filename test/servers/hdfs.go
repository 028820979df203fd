package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

const (
	hadoopVersion = "3.5.0"
	namenodeClass = "org.apache.hadoop.hdfs.server.namenode.NameNode"
	datanodeClass = "org.apache.hadoop.hdfs.server.datanode.DataNode"
	shellClass    = "org.apache.hadoop.fs.FsShell"

	// HDFSNameservice is the name of a cluster that has a standby.
	HDFSNameservice = "logs"
	// HDFSUser is the superuser of a cluster without Kerberos.
	HDFSUser = "hdfs"
)

// HDFSConfig describes a cluster. The zero value is one namenode and one datanode.
type HDFSConfig struct {
	Datanodes int
	// Standby adds a second namenode. The first starts as the standby.
	Standby bool
	// KDC, if set, makes the cluster demand Kerberos and encryption.
	KDC *KDC
	// Properties add to and override hdfs-site.xml.
	Properties map[string]string
}

// HDFS is a cluster with Hadoop's defaults: it wants three replicas, and takes
// ten minutes to give a datanode up.
type HDFS struct {
	server
	// Addrs holds the host:port of each namenode.
	Addrs []string
	// ConfDir holds core-site.xml and hdfs-site.xml.
	ConfDir string

	lib    string
	env    []string
	active int
}

// asHDFSUser is the environment in which Hadoop's tools act as [HDFSUser].
var asHDFSUser = []string{"HADOOP_USER_NAME=" + HDFSUser}

func fetchHadoop(ctx context.Context) (string, error) {
	return fetch(ctx, "hadoop",
		jar("org.apache.hadoop", "hadoop-hdfs", hadoopVersion),
		jar("org.apache.hadoop", "hadoop-hdfs-client", hadoopVersion),
		jar("org.apache.hadoop", "hadoop-common", hadoopVersion),
		jar("org.lz4", "lz4-java", "1.7.1"),
		jar("com.github.luben", "zstd-jni", "1.5.7-17")) // for Avro's reader
}

// StartHDFS returns a cluster that is ready for clients. Close it when done.
func StartHDFS(ctx context.Context, config HDFSConfig) (*HDFS, error) {
	lib, err := fetchHadoop(ctx)
	if err != nil {
		return nil, err
	}
	h := &HDFS{lib: lib}
	if err := h.launch(ctx, "hdfs", func() error { return h.prepare(ctx, config) }); err != nil {
		return nil, err
	}
	if err := h.activate(ctx); err != nil {
		defer h.Close()
		return nil, err
	}
	return h, nil
}

// Start brings back whatever was stopped or killed. The namenode that was active is so again.
func (h *HDFS) Start(ctx context.Context) error {
	wasUp := h.processes[h.active].running()
	if err := h.server.Start(ctx); err != nil || wasUp {
		return err
	}
	return h.activate(ctx)
}

// Failover makes the two namenodes swap roles.
func (h *HDFS) Failover(ctx context.Context) error {
	if err := h.transition(ctx, "-transitionToStandby"); err != nil {
		return err
	}
	h.active = 1 - h.active
	return h.activate(ctx)
}

// Active returns the index in Addrs of the active namenode.
func (h *HDFS) Active() int { return h.active }

// KillDatanode ends the last datanode as a crash would.
func (h *HDFS) KillDatanode() error { return h.processes[len(h.processes)-1].end(syscall.SIGKILL) }

// DatanodePID returns the id of the last datanode's process.
func (h *HDFS) DatanodePID() int { return h.processes[len(h.processes)-1].pid }

// NamenodePID returns the id of the active namenode's process.
func (h *HDFS) NamenodePID() int { return h.processes[h.active].pid }

// Shell runs `hdfs dfs` as the superuser, and returns what it prints on stdout.
func (h *HDFS) Shell(ctx context.Context, args ...string) (string, error) {
	return h.tool(ctx, shellClass, args...)
}

// ShellCommand returns the command line of `hdfs dfs`. Its environment chooses the user.
func (h *HDFS) ShellCommand() []string { return h.java(namenodeID(0), shellClass) }

// Admin runs `hdfs dfsadmin` as the superuser.
func (h *HDFS) Admin(ctx context.Context, args ...string) error {
	_, err := h.tool(ctx, "org.apache.hadoop.hdfs.tools.DFSAdmin", args...)
	return err
}

// ErasureCode runs `hdfs ec` as the superuser.
func (h *HDFS) ErasureCode(ctx context.Context, args ...string) error {
	_, err := h.tool(ctx, "org.apache.hadoop.hdfs.tools.ECAdmin", args...)
	return err
}

// Crypto runs `hdfs crypto` as the superuser.
func (h *HDFS) Crypto(ctx context.Context, args ...string) error {
	_, err := h.tool(ctx, "org.apache.hadoop.hdfs.tools.CryptoAdmin", args...)
	return err
}

func (h *HDFS) activate(ctx context.Context) error {
	if len(h.Addrs) == 1 {
		return nil
	}
	return h.transition(ctx, "-transitionToActive")
}

func (h *HDFS) transition(ctx context.Context, to string) error {
	_, err := h.tool(ctx, "org.apache.hadoop.hdfs.tools.DFSHAAdmin", to, namenodeID(h.active))
	return err
}

func (h *HDFS) tool(ctx context.Context, class string, args ...string) (string, error) {
	java := h.java(namenodeID(0), class, args...)
	cmd := exec.CommandContext(ctx, java[0], java[1:]...)
	cmd.Env = append(cmd.Environ(), h.env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", class, err, tail(string(out)+string(exit.Stderr)))
	}
	return string(out), err
}

// java is the command line of a JVM that keeps its files in the named node's directory.
func (h *HDFS) java(node, class string, args ...string) []string {
	return slices.Concat([]string{
		"java", "-cp", h.ConfDir + string(filepath.ListSeparator) + filepath.Join(h.lib, "*"), "-Xmx256m",
		"-Dnode=" + filepath.Join(filepath.Dir(h.ConfDir), node), "-Djava.security.krb5.conf=" + filepath.Join(h.ConfDir, "krb5.conf"),
	}, QuickStart, []string{class}, args)
}

func (h *HDFS) prepare(ctx context.Context, config HDFSConfig) error {
	namenodes := 1
	if config.Standby {
		namenodes = 2
		h.active = 1
	}
	ports := make([]int, 2*namenodes) // RPC, then HTTP
	if err := assignPorts(ports); err != nil {
		return err
	}
	for _, port := range ports[:namenodes] {
		h.Addrs = append(h.Addrs, loopback(port))
	}
	if err := h.configure(ctx, config, ports[namenodes:]); err != nil {
		return err
	}
	if _, err := h.tool(ctx, namenodeClass, append(h.identity(0), "-format", "-force")...); err != nil {
		return fmt.Errorf("format the namenode: %w", err)
	}
	for i := range namenodes {
		id := namenodeID(i)
		if i > 0 {
			if err := os.CopyFS(filepath.Join(h.dir, id), os.DirFS(filepath.Join(h.dir, namenodeID(0)))); err != nil {
				return err
			}
		}
		h.processes = append(h.processes, &process{
			name: id, args: h.java(id, namenodeClass, h.identity(i)...), env: h.env,
			ports: []int{ports[i], ports[namenodes+i]}, ready: logged("NameNode RPC up at"),
		})
	}
	for i := range max(config.Datanodes, 1) {
		id := fmt.Sprint("dn", i)
		ports := make([]int, 2)
		if err := assignPorts(ports); err != nil {
			return err
		}
		h.processes = append(h.processes, &process{
			name: id, env: h.env, ports: ports, ready: logged("Successfully sent block report"),
			args: h.java(id, datanodeClass,
				"-Ddfs.datanode.address="+loopback(ports[0]), "-Ddfs.datanode.ipc.address="+loopback(ports[1])),
		})
	}
	return nil
}

// identity returns the arguments that tell a namenode which of a pair it is.
func (h *HDFS) identity(i int) []string {
	if len(h.Addrs) == 1 {
		return nil
	}
	return []string{"-Ddfs.ha.namenode.id=" + namenodeID(i)}
}

func namenodeID(i int) string { return fmt.Sprint("nn", i) }
