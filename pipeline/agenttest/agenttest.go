// Package agenttest runs a real agent inside a test, so that a component is tested as it is used.
//
// Besides the components that a test brings, a config may use two types:
//
//	[sources.NAME]  type = "feed"      sends what [Agent.Feed] is given
//	[sinks.NAME]    type = "capture"   keeps what it gets, for [Agent.Await]
package agenttest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// patience bounds every wait. It is far above what any should take, even on a busy machine.
const patience = 3 * time.Minute

// Setup describes an agent to run.
type Setup struct {
	// Config is the text of agent.toml.
	Config     string
	Components []pipeline.Definition
	Reporters  []func() agent.Reporter
	// Dir is where agent.toml is written, and so holds the data directory. It defaults to a new one.
	// Give two agents in turn the same Dir to test a restart.
	Dir   string
	Stdin io.Reader
	// Drain runs the agent like `sluice run --drain`; see [Agent.Wait].
	Drain bool
	// Watch makes the agent reload when its files change.
	Watch bool
}

// Agent is a running agent. It is stopped when the test ends.
type Agent struct {
	*agent.Agent
	// Dir is the config's directory.
	Dir string
	// File and Options are what the agent was loaded with.
	File    string
	Options agent.Options

	t           testing.TB
	ends        ends
	log, stdout buffer
	stop        context.CancelFunc
	done        chan struct{}
	err         error
}

func (s Setup) load(t testing.TB) (*Agent, error) {
	a := &Agent{t: t, Dir: s.Dir, done: make(chan struct{})}
	if a.Dir == "" {
		a.Dir = t.TempDir()
	}
	if s.Stdin == nil {
		s.Stdin = new(bytes.Reader)
	}
	a.File = a.write(s.Config)
	a.Options = agent.Options{
		Reporters: s.Reporters, Watch: s.Watch,
		Components: slices.Concat(s.Components, a.ends.definitions()), Drain: s.Drain, Stdin: s.Stdin, Stdout: &a.stdout,
		Log: slog.New(slog.NewTextHandler(&a.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	var err error
	a.Agent, err = agent.Load(a.File, a.Options)
	return a, err
}

func (a *Agent) write(config string) (file string) {
	file = filepath.Join(a.Dir, "agent.toml")
	if err := errors.Join(os.MkdirAll(a.Dir, 0o700), os.WriteFile(file, []byte(config), 0o600)); err != nil {
		a.t.Fatal(err)
	}
	return file
}

// Edit replaces the config, and reloads it.
func (a *Agent) Edit(config string) (agent.Reloaded, error) {
	a.write(config)
	return a.Reload(a.t.Context())
}

// Check returns the config's mistakes, as `sluice check` would print them, or nil.
func Check(t testing.TB, s Setup) error {
	_, err := s.load(t)
	return err
}

// Start starts an agent, and returns once its channels are open.
func Start(t testing.TB, s Setup) *Agent {
	t.Helper()
	a, err := s.load(t)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	a.stop = stop
	go func() {
		defer close(a.done)
		a.err = a.Run(ctx)
	}()
	t.Cleanup(func() {
		stop()
		<-a.done
		if t.Failed() {
			log := a.Log()
			t.Logf("the agent's log:\n%s", log[max(len(log)-20_000, 0):])
		}
	})
	Eventually(t, "the agent starts", func() bool { return a.ended() || len(a.Status().Components) > 0 })
	if len(a.Status().Components) == 0 {
		t.Fatalf("start the agent: %v", a.err)
	}
	return a
}

// Drain runs an agent until it has delivered what its sources hold, and fails the test if that fails.
func Drain(t testing.TB, s Setup) *Agent {
	t.Helper()
	s.Drain = true
	a := Start(t, s)
	if err := a.Wait(); err != nil {
		t.Fatalf("drain: %v", err)
	}
	return a
}

func (a *Agent) ended() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

// Stop stops the agent as a signal would, and then does what [Agent.Wait] does.
func (a *Agent) Stop() error {
	a.t.Helper()
	a.stop()
	return a.Wait()
}

// Wait returns what the agent's Run did. It fails the test unless every account balances.
func (a *Agent) Wait() error {
	a.t.Helper()
	Eventually(a.t, "the agent ends", a.ended)
	final := a.Status()
	for _, c := range append(final.Components, status.Component{Name: "the total", Account: final.Total}) {
		if !c.Balanced() {
			a.t.Errorf("the account of %s does not balance: %+v", c.Name, c.Account)
		}
	}
	return a.err
}

// Component returns the status of the first component with this name.
func (a *Agent) Component(name string) status.Component {
	a.t.Helper()
	components := a.Status().Components
	i := slices.IndexFunc(components, func(c status.Component) bool { return c.Name == name })
	if i < 0 {
		a.t.Fatalf("the agent has no component %q", name)
	}
	return components[i]
}

// Metric returns one of a component's own counters or gauges, or 0.
func (a *Agent) Metric(component, name string) int64 {
	for _, reading := range a.Component(component).Metrics {
		if reading.Name == name {
			return reading.Value
		}
	}
	return 0
}

// DeadLetter is a stored dead letter.
type DeadLetter struct {
	Event
	Source, Stage, Reason string
}

// DeadLetters reads the dead letters in the data directory.
func (a *Agent) DeadLetters() (letters []DeadLetter) {
	a.t.Helper()
	store, err := deadletter.Open(a.DataDir(), 0, true, pipeline.NewEnv("", slog.New(slog.DiscardHandler)))
	if err == nil {
		_, err = store.Scan(func(l deadletter.Letter) error {
			letters = append(letters, DeadLetter{EventOf(l.Event), l.Source, l.Stage, l.Reason})
			return nil
		})
		err = errors.Join(err, store.Close())
	}
	if err != nil {
		a.t.Fatalf("read the dead letters: %v", err)
	}
	return letters
}

// Log returns what the agent has logged, at every level.
func (a *Agent) Log() string { return a.log.String() }

// Stdout returns what the agent has printed.
func (a *Agent) Stdout() string { return a.stdout.String() }

// Eventually waits until done is true, and fails the test after three minutes.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	backoff := pipeline.Backoff{Min: 200 * time.Microsecond, Max: 20 * time.Millisecond}
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(backoff.Next())
	}
}

type buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
