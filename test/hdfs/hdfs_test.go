//go:build integration

package hdfs

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

var cluster *servers.HDFS

func TestMain(m *testing.M) {
	var err error
	if cluster, err = servers.SharedHDFS(context.Background()); err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	binary.Main(m)
}

func environment() []string {
	return []string{"NAMENODE=" + cluster.Addrs[0], "HADOOP_USER_NAME=" + servers.HDFSUser, "HADOOP_CONF_DIR="}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKillsLeaveEveryLineExactlyOnceInFiftyGzipFiles(t *testing.T) {
	const (
		logs         = 50
		kills        = 9
		linesPerLife = 200
	)
	s := binary.In(t, map[string]string{"agent.toml": `
		channels.c = { type = "file" }
		[sinks.out]
		type = "hdfs"
		channel = "c"
		path = "hdfs://${NAMENODE}/kills/%{log}"
		compression = "gzip"
		roll_idle = "1h"
		batch_size = 1000`})
	s.Env = environment()
	name := func(i int) string { return fmt.Sprintf("%02d.log", i) }
	for i := range logs {
		s.Append(t, "agent.toml", fmt.Sprintf(`
			[sources.log%d]
			type = "taildir"
			paths = %[2]q
			headers.log = %[2]q
			channels = "c"
			poll_interval = "50ms"`, i, name(i)))
	}
	grow := func(round int) {
		for i := range logs {
			from := (round*logs + i) * linesPerLife / 2
			s.Append(t, name(i), accesslog.Log(from, from+linesPerLife/2))
		}
	}

	client, err := cluster.Client()
	must(t, err)
	defer client.Close()
	must(t, client.MkdirAll("/kills/00.log", 0o755))
	stranger, err := client.Create("/kills/00.log/stranger.log.gz.tmp")
	must(t, err)
	// unfinished returns the names, other than the old ones, of the files in use that hold synced data.
	unfinished := func(old map[string]bool) map[string]bool {
		found := map[string]bool{}
		for i := range logs {
			infos, _ := client.ReadDir("/kills/" + name(i)) // absent at first
			for _, info := range infos {
				if strings.HasSuffix(info.Name(), ".tmp") && info.Size() > 0 && !old[info.Name()] {
					found[info.Name()] = true
				}
			}
		}
		return found
	}

	random := rand.New(rand.NewPCG(6, 6))
	cut := 0
	for life := range kills {
		old := unfinished(nil)
		grow(2 * life)
		p := s.Start(t, "run", "agent.toml")
		p.AwaitLog("the agent is running")
		if life%3 < 2 { // the others die while they recover
			p.Until("50 files are open", func() bool { return len(unfinished(old)) >= logs })
		}
		grow(2*life + 1)
		time.Sleep(time.Duration(random.Int64N(int64(150 * time.Millisecond)))) // not a wait: it picks the moment
		p.Kill()
		cut += strings.Count(p.Stderr(), "cutting a file back")
	}
	t.Logf("%d files were cut back", cut)
	s.Run(t, 0, "run", "agent.toml", "--drain")

	_, err = stranger.Write([]byte("its lease is intact"))
	must(t, err)
	must(t, stranger.Hsync())
	must(t, client.Remove("/kills/00.log/stranger.log.gz.tmp"))

	got := unzipAll(t, "/kills")
	for i := range logs {
		binary.SameLines(t, name(i), binary.Lines(got[name(i)]), binary.Lines(s.Read(t, name(i))))
	}
}

// unzipAll returns the text of the files in each directory under root. All must be finished and whole.
func unzipAll(t *testing.T, root string) map[string]string {
	files, err := cluster.Files(root)
	must(t, err)
	texts := map[string]string{}
	for _, f := range files {
		r, err := gzip.NewReader(bytes.NewReader(f.Data))
		var text []byte
		if err == nil {
			text, err = io.ReadAll(r)
		}
		if err != nil {
			t.Fatalf("%s: %v", f.Name, err)
		}
		texts[path.Base(path.Dir(f.Name))] += string(text)
	}
	return texts
}
