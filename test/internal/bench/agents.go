package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// An agent is Sluice or one of the programs that it is compared with.
type agent struct {
	name string
	// configs are the templates that it needs in its working directory.
	configs []string
	args    []string
	// drain, if it has one, is the argument that makes it exit when its input is delivered. All its life is measured.
	drain string
	// warmUp is the share of its input that is not measured, for an agent that does not exit.
	warmUp float64
}

// Warm-ups: a compiled program needs only to get going, and a JVM to compile its code.
const (
	compiledWarmUp = 0.1
	javaWarmUp     = 0.5
)

func (l *lab) sluice() agent {
	return agent{name: "Sluice", configs: []string{"sluice.toml"}, args: []string{l.Sluice, "run", "sluice.toml"}, drain: "--drain"}
}

// flume returns the Flume agent. If cluster is not nil, it can write to that HDFS.
func (l *lab) flume(ctx context.Context, cluster *servers.HDFS) (agent, error) {
	jars, err := servers.FlumeClassPath(ctx, cluster)
	if err != nil {
		return agent{}, err
	}
	classes := l.path("classes")
	if _, err := os.Stat(classes); err != nil {
		javac := []string{"javac", "-proc:none", "-cp", jars, "-d", classes, "ParseAccessLog.java", "Sleepless.java"}
		if err := command(ctx, binary.Checkout("test/internal/bench/configs"), javac...); err != nil {
			return agent{}, err
		}
	}
	return agent{name: "Flume 1.11", configs: []string{"flume.conf", "hdfs-site.xml"}, warmUp: javaWarmUp, args: []string{
		"java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-DHADOOP_USER_NAME=" + servers.HDFSUser,
		"-cp", ".:" + classes + ":" + jars,
		"org.apache.flume.node.Application", "--name", "a", "--conf-file", "flume.conf", "--no-reload-conf",
	}}, nil
}

// shippers returns the other programs to compare with. rsyslog must be installed, and the others are optional.
func (l *lab) shippers(ctx context.Context) (found []agent, err error) {
	for _, peer := range []struct {
		agent
		versionFlag string
		optional    bool
	}{
		{agent{name: "rsyslog", configs: []string{"rsyslog.conf"}, args: []string{"rsyslogd", "-n", "-iNONE", "-f", "rsyslog.conf"}}, "-v", false},
		{agent{name: "Fluent Bit", configs: []string{"fluent-bit.conf", "fluent-bit.parsers"}, args: []string{"fluent-bit", "-c", "fluent-bit.conf"}}, "--version", true},
		{agent{name: "Vector", configs: []string{"vector.toml"}, args: []string{"vector", "--config", "vector.toml"}}, "--version", true},
	} {
		about, err := exec.CommandContext(ctx, peer.args[0], peer.versionFlag).Output()
		if peer.optional && errors.Is(err, exec.ErrNotFound) {
			fmt.Fprintf(l.Progress, "%s is left out: %s is not on PATH\n", peer.name, peer.args[0])
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%w; in bash, \"source test/tools.sh\" installs what the benchmark needs", err)
		}
		peer.name += " " + string(version.Find(about))
		peer.warmUp = compiledWarmUp
		found = append(found, peer.agent)
	}
	return found, nil
}

var version = regexp.MustCompile(`\d+\.\d+`)
