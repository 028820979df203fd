package taildir

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

const logs = "paths = ['logs/*.log']\n"

// rig runs a source any number of times over one directory, and checks that each line arrives once.
type rig struct {
	files
	keys     string
	draining bool

	in     *intake
	env    pipeline.Env
	cancel func()
	ended  chan error // nil while stopped
	want   []string
}

func newRig(t testing.TB, keys string) *rig {
	r := &rig{files: files{t, t.TempDir()}, keys: keys}
	r.in = &intake{size: pipeline.Size{Events: 1000, Bytes: 1 << 20}, origins: map[string]*origin{}, events: pipeline.NewBatch()}
	r.must(os.Mkdir(r.path(""), 0o755))
	log, err := os.Create(r.path("../agent.log"))
	r.must(err)
	r.env = pipeline.NewEnv("logs", slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() {
		r.stop()
		r.must(log.Close())
	})
	return r
}

// runningAndStopped runs a test twice: with its changes made under a running source, and between runs.
func runningAndStopped(t *testing.T, keys string, test func(r *rig, meanwhile func(change func()))) {
	t.Run("running", func(t *testing.T) {
		r := newRig(t, keys)
		test(r, func(change func()) { change() })
		r.finish()
	})
	t.Run("stopped", func(t *testing.T) {
		r := newRig(t, keys)
		test(r, func(change func()) { r.stop(); change(); r.start() })
		r.finish()
	})
}

// withAndWithoutBirths runs a test on the file system as it is, and as if that recorded no times of birth.
func withAndWithoutBirths(t *testing.T, test func(t *testing.T)) {
	t.Run("as it is", test)
	ignoreBirths = true
	defer func() { ignoreBirths = false }()
	t.Run("no births", test)
}

func (r *rig) start() {
	s := &source{
		PollInterval: 2 * time.Millisecond, RotateWait: time.Minute, IdleTimeout: time.Hour, MaxOpenFiles: 512,
		Text: lines.Text{Config: lines.Config{MaxEventSize: 1 << 20}},
	}
	_, err := toml.Decode(r.keys, s)
	r.must(err)
	if s.HandoverFile != "" {
		s.HandoverFile = pipeline.Path(r.path(positionsName))
	}
	r.env.ConfigDir = r.dir
	r.env.Drain = r.draining
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	r.cancel = cancel
	r.ended = ended
	r.must(s.Check(r.env))
	r.must(s.Open(ctx, r.env))
	go func() { ended <- s.Run(ctx, r.in) }()
}

// startStuck starts the source, and returns when its first send has blocked.
func (r *rig) startStuck() {
	r.in.stuck = make(chan struct{})
	r.start()
	r.await("a send", func() (blocked bool) { r.in.locked(func() { blocked = r.in.blocked }); return blocked })
}

func (r *rig) unstick() { close(r.in.stuck) }

func (r *rig) awaitEnd() {
	r.must(<-r.ended)
	r.ended = nil
	r.draining = false
}

func (r *rig) stop() {
	if r.ended != nil {
		r.cancel()
		r.awaitEnd()
	}
}

func (r *rig) bodies() (bodies []string) {
	r.in.locked(func() {
		for e := range r.in.events.All() {
			bodies = append(bodies, string(e.Body()))
		}
	})
	return bodies
}

// expect waits for these lines, in any order, and fails if any other has come or if two share an id.
func (r *rig) expect(lines ...string) {
	r.t.Helper()
	r.want = append(r.want, lines...)
	r.await(fmt.Sprintf("%.200s", fmt.Sprintf("%.20q", lines)), func() (done bool) {
		r.in.locked(func() { done = r.in.events.Len() >= len(r.want) })
		return done
	})
	got := r.bodies()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(r.want))) {
		r.t.Fatalf("got %d lines, want %d; the last are %.20q", len(got), len(r.want), got[max(len(got)-10, 0):])
	}
	ids := map[pipeline.ID]bool{}
	r.in.locked(func() {
		for e := range r.in.events.All() {
			ids[e.ID()] = true
		}
	})
	if len(ids) < len(got) {
		r.t.Fatalf("%d events share %d ids", len(got), len(ids))
	}
}

func (r *rig) drain(lines ...string) {
	r.t.Helper()
	r.draining = true
	r.start()
	r.awaitEnd()
	r.expect(lines...)
}

func (r *rig) drainInOrder(lines ...string) {
	r.t.Helper()
	r.drain(lines...)
	if got := r.bodies(); !slices.Equal(got[len(got)-len(lines):], lines) {
		r.t.Errorf("the lines are out of order; the last are %.20q", got[max(len(got)-10, 0):])
	}
}

// finish checks that nothing more comes, from this run or the next.
func (r *rig) finish() {
	r.t.Helper()
	r.stop()
	r.drain()
}

func (r *rig) awaitMetric(name string, want int64) {
	r.t.Helper()
	r.await(fmt.Sprint(name, " = ", want), func() bool {
		return slices.ContainsFunc(r.env.Metrics.Read(), func(m pipeline.Reading) bool { return m.Name == name && m.Value == want })
	})
}

// log returns the source's log and its reasons for losses.
func (r *rig) log() (all string) {
	log, err := os.ReadFile(r.path("../agent.log"))
	r.must(err)
	r.in.locked(func() { all = string(log) + text(r.in.losses) })
	return all
}

func (r *rig) awaitLog(part string) {
	r.t.Helper()
	r.await("the log to say: "+part, func() bool { return strings.Contains(r.log(), part) })
}
