//go:build integration

package hdfs

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestDisturbedFileIsRescuedOrReportedAsLost(t *testing.T) {
	client, err := cluster.Client()
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	for name, c := range map[string]struct {
		disturb func(file string) error
		lost    int
	}{
		"file-moved": {disturb: func(file string) error { return client.Rename(file, path.Dir(file)+".log") }},
		"folder-replaced": {disturb: func(file string) error {
			dir := path.Dir(file)
			return errors.Join(client.Rename(dir, dir+".trash"), client.MkdirAll(dir, 0o755))
		}},
		"file-deleted": {disturb: client.Remove, lost: 100},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := "/disturbed/" + name
			s := binary.In(t, map[string]string{"in.log": accesslog.Log(0, 100), "agent.toml": fmt.Sprintf(`
				sources.in = { type = "taildir", paths = "in.log", channels = "c", poll_interval = "10ms" }
				channels.c.type = "file"
				sinks.out = { type = "hdfs", channel = "c", path = "hdfs://${NAMENODE}%s", roll_idle = "1h" }`, dir)})
			s.Env = environment()
			p := s.Start(t, "run", "agent.toml")
			awaitCommit := func(events int64) {
				p.Until("the events are committed", func() bool {
					status, err := admin.Remote{DataDir: filepath.Join(s.Dir, "data")}.Status(t.Context())
					return err == nil && status.Total.In == events && status.Total.Queued == 0 && status.Total.Balanced()
				})
			}
			awaitCommit(100)
			unfinished, err := client.ReadDir(dir)
			must(t, err)
			must(t, c.disturb(path.Join(dir, unfinished[0].Name())))
			s.Append(t, "in.log", accesslog.Log(100, 200))
			awaitCommit(200)
			p.Signal(syscall.SIGTERM)
			p.Wait()

			files, err := cluster.Files(dir)
			must(t, err)
			var got []string
			for _, f := range files {
				got = append(got, binary.Lines(string(f.Data))...)
			}
			binary.SameLines(t, "finished files", got, binary.Lines(accesslog.Log(c.lost, 200)))
			if reported := strings.Contains(p.Stderr(), "100 delivered events are lost"); reported != (c.lost > 0) {
				t.Errorf("%d events are lost, and whether that was reported is %v", c.lost, reported)
			}
		})
	}
}
