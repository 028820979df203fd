//go:build integration

package migration

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/internal/flume"
	"github.com/sluice-stream/sluice/test/servers"
)

// world is what the two agents share.
type world struct {
	t     *testing.T
	began time.Time
	hdfs  *servers.HDFS
	kafka *broker
}

func newWorld(t *testing.T) *world {
	return &world{t, time.Now(), servers.Use(t, servers.SharedHDFS), newBroker(t)}
}

type process interface {
	Until(what string, done func() bool)
	Stop()
}

// agent is Flume or Sluice. What tells them apart reaches the config as -D options.
type agent struct {
	*world
	binary.Shell
	process
	name    string
	options map[string]string
	replies map[string][]string
	webhook *webhook
}

var systemProperty = regexp.MustCompile(`\$\{sys:(\w+)\}`)

func (w *world) start(name string, flows []flow) *agent {
	config := configFor(flows)
	a := &agent{world: w, name: name, Shell: binary.In(w.t, map[string]string{"flume.conf": config}), replies: map[string][]string{}, webhook: newWebhook(w.t)}
	a.Env = []string{"TZ=Asia/Kolkata", "HADOOP_USER_NAME=" + servers.HDFSUser, "REGION=north", "LC_ALL=C.UTF-8"}
	for _, f := range flows {
		for _, lane := range f.lanes() {
			must(w.t, os.MkdirAll(filepath.Join(a.Dir, "out", lane), 0o755))
		}
		for path, content := range f.files {
			a.Append(w.t, path, content)
		}
	}
	a.makeKeyStore()
	a.options = map[string]string{
		"agent": name, "dir": a.Dir, "hdfs": w.hdfs.Addrs[0], "kafka": w.kafka.Addr, "webhook": a.webhook.URL, "balancer": a.balancer(),
	}
	for _, match := range systemProperty.FindAllStringSubmatch(config, -1) {
		if a.options[match[1]] == "" { // every other one is a port
			a.options[match[1]] = strconv.Itoa(freePort(w.t))
		}
	}
	defined := []string{"-Duser.home=" + a.Dir}
	for _, key := range slices.Sorted(maps.Keys(a.options)) {
		defined = append(defined, "-D"+key+"="+a.options[key])
	}
	args := []string{"-n", "a1", "-f", "flume.conf"}
	if name == "flume" {
		a.process = flume.Start(w.t, a.Shell, w.hdfs, defined, args...)
	} else {
		a.process = a.Start(w.t, slices.Concat([]string{"agent"}, args, defined)...)
	}
	return a
}

func (a *agent) addr(port string) string { return "127.0.0.1:" + a.options[port] }

func (a *agent) arrived(f flow) []string {
	if f.read != nil {
		return f.read(a, f)
	}
	return eventsByChannel(a, f)
}

var (
	millis = regexp.MustCompile(`\d{13}`)
	uuid   = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}`)
)

// outcome returns a flow's replies and arrivals, with a word in place of whatever must vary between runs.
func (a *agent) outcome(f flow) []string {
	lines := slices.Concat(a.replies[f.name], a.arrived(f))
	for i, line := range lines {
		line = uuid.ReplaceAllString(strings.ReplaceAll(line, a.Dir, "DIR"), "UUID")
		line = strings.ReplaceAll(line, fmt.Sprintf("port=%q", a.options[f.name]), "port=PORT")
		lines[i] = millis.ReplaceAllStringFunc(line, func(digits string) string {
			if ms, _ := strconv.ParseInt(digits, 10, 64); ms >= a.began.UnixMilli() && ms <= time.Now().UnixMilli() {
				return "NOW"
			}
			return digits
		})
	}
	return lines
}
