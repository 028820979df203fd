//go:build integration

package taildir

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// writer appends numbered lines to its files as a server does: it keeps them open, also after they are renamed,
// and opens their names again only when it is told to.
type writer struct {
	reopen, stop atomic.Bool
	rounds       atomic.Int64
	written      []string
}

func (w *writer) run(paths []string) error {
	handles := make([]*os.File, len(paths))
	defer func() {
		for _, handle := range handles {
			_ = handle.Close()
		}
	}()
	for round := 0; !w.stop.Load(); round++ {
		reopen := w.reopen.Swap(false) || round == 0
		for i, path := range paths {
			if reopen {
				_ = handles[i].Close()
				var err error
				if handles[i], err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644); err != nil {
					return err
				}
			}
			lines := numbered(fmt.Sprint("file ", i, " round ", round, " line"), 5)
			w.written = append(w.written, lines...)
			if _, err := handles[i].WriteString(text(lines)); err != nil {
				return err
			}
		}
		w.rounds.Add(1)
		time.Sleep(10 * time.Millisecond) // sets the rate: at most 100,000 lines a second
	}
	return nil
}

func TestLogrotateUnderLoad(t *testing.T) {
	const (
		count     = 200
		rotations = 6
	)
	for name, keys := range map[string]string{
		"rotated names match":        "paths = ['logs/*.log*']\npoll_interval = '20ms'",
		"rotated names do not match": logs + "poll_interval = '20ms'",
		"few descriptors, slow poll": logs + "poll_interval = '250ms'\nmax_open_files = 50",
	} {
		t.Run(name, func(t *testing.T) {
			r := files{t, t.TempDir()}
			r.write("../logrotate.conf", fmt.Sprintf("%q {\n  rotate %d\n  create\n}\n", r.path("*.log"), rotations))
			var paths []string
			for i := range count {
				r.write(fmt.Sprint(i, ".log"), "")
				paths = append(paths, r.path(fmt.Sprint(i, ".log")))
			}
			a := agenttest.Start(t, r.setup("memory", keys))
			r.await("the first scan", func() bool { return a.Metric("logs", "files") == count })
			var got []string
			stopAgent := func() {
				r.must(a.Stop())
				got = append(got, agenttest.Bodies(a.Received("out"))...)
			}

			var w writer
			var writing sync.WaitGroup
			stopWriter := func() { w.stop.Store(true); writing.Wait() }
			defer stopWriter()
			writing.Go(func() {
				if err := w.run(paths); err != nil {
					t.Error(err)
				}
			})
			for rotation := range rotations {
				rounds := w.rounds.Load() + 20
				r.await("more lines", func() bool { return w.rounds.Load() >= rounds })
				if rotation == rotations/2 {
					stopAgent()
				}
				rotate := exec.Command("logrotate", "--force", "--state", r.path("../state"), r.path("../logrotate.conf"))
				if output, err := rotate.CombinedOutput(); err != nil {
					t.Fatalf("logrotate: %v\n%s", err, output)
				}
				w.reopen.Store(true)
				if rotation == rotations/2 {
					a = agenttest.Start(t, r.setup("memory", keys))
				}
			}
			stopWriter()
			r.status(fmt.Sprint("0.log.", rotations))
			a.Await("out", len(w.written)-len(got))
			stopAgent()
			got = append(got, agenttest.Bodies(agenttest.Drain(t, r.setup("memory", keys)).Received("out"))...)
			slices.Sort(got)
			slices.Sort(w.written)
			if !slices.Equal(got, w.written) {
				t.Errorf("%d lines were written, and %d arrived, of which %d differ", len(w.written), len(got), len(slices.Compact(got)))
			}
		})
	}
}

// Lines are written between the runs of logrotate, since copytruncate itself loses those that come during one.
func TestEachWayOfLogrotate(t *testing.T) {
	ways := []string{
		"create\ncompress", "create\ncompress\ndelaycompress", "create\ncompress\ndateext\ndateformat -%s",
		"copytruncate", "copytruncate\ncompress", "copytruncate\ncompress\ndelaycompress",
	}
	for _, way := range ways {
		for _, pattern := range []string{"a.log", "*"} {
			t.Run(strings.ReplaceAll(way, "\n", " ")+" "+strings.Replace(pattern, "*", "all", 1), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, "rotate_wait = '1s'\npaths = ['logs/"+pattern+"']")
				r.write("../logrotate.conf", fmt.Sprintf("%q {\nrotate 20\n%s\n}\n", r.path("a.log"), way))
				r.write("a.log", "")
				r.drain()
				var unread []string
				rotated := int64(0)
				// Each letter is a step: write, rotate, start, check, or quit.
				for i, step := range "swcrwcrwcqwrwrwscrwcqrswcrqwrsc" {
					switch step {
					case 'w':
						lines := numbered(fmt.Sprint("step ", i), 300)
						r.tick()
						r.write("a.log", text(lines))
						unread = append(unread, lines...)
					case 'r':
						r.await("a new date", func() bool { return !strings.Contains(way, "dateext") || time.Now().Add(-clockLag).Unix() > rotated })
						rotate := exec.Command("logrotate", "--force", "--state", r.path("../state"), r.path("../logrotate.conf"))
						if output, err := rotate.CombinedOutput(); err != nil {
							t.Fatalf("logrotate: %v\n%s", err, output)
						}
						rotated = time.Now().Unix()
					case 's':
						r.start()
					case 'c':
						r.expect(unread...)
						unread = nil
					case 'q':
						r.stop()
					}
				}
				r.finish()
				r.expectLosses(0)
			})
		}
	}
}
