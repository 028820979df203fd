//go:build integration && linux

// Package views_test looks at a real agent as people do: in Chromium, and in a terminal.
package views_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

func TestMain(m *testing.M) { binary.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// destination is a server for an http sink, which a test can take down.
type destination struct {
	url  string
	down atomic.Bool
}

func newDestination(t *testing.T) *destination {
	d := new(destination)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if d.down.Load() {
			http.Error(w, "down for repairs", http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	d.url = server.URL
	return d
}

const rigConfig = `
agent.shutdown_timeout = "1s"
monitoring.listen = %q
sources.numbers = { type = "seq", rate = 200, batch_size = 20, interceptors = "evens", channels = "queue" }
interceptors.evens = { type = "regex_filter", pattern = '[02468]$' }
channels.queue = { type = "memory", capacity = 200 }
sinks.first = { type = "http", channel = "queue", url = %q }
sinks.spare = { type = "http", channel = "queue", url = %q }
sink_groups.pair = { processor = "failover", sinks = ["first", "spare"], max_penalty = "1s" }
`

// rig is a running agent that filters out half of 200 events a second, and sends the rest to a failover pair.
type rig struct {
	binary.Shell
	agent        *binary.Process
	url, config  string
	first, spare *destination
}

func newRig(t *testing.T) *rig {
	port, err := servers.FreePort()
	must(t, err)
	address := fmt.Sprint("127.0.0.1:", port)
	r := &rig{url: "http://" + address + "/", first: newDestination(t), spare: newDestination(t)}
	r.config = fmt.Sprintf(rigConfig, address, r.first.url, r.spare.url)
	r.Shell = binary.In(t, map[string]string{"agent.toml": r.config})
	r.start(t)
	return r
}

func (r *rig) start(t *testing.T) {
	r.agent = r.Start(t, "run", "agent.toml", "--no-reload")
	r.agent.AwaitLog("the agent is running")
	r.agent.Until("it serves the page", func() bool {
		response, err := http.Get(r.url)
		return err == nil && response.Body.Close() == nil
	})
}

// save writes the rig's config with more after it.
func (r *rig) save(t *testing.T, more string) {
	must(t, os.WriteFile(filepath.Join(r.Dir, "agent.toml"), []byte(r.config+more), 0o600))
}

// reload saves, and expects an exit code of `sluice reload`.
func (r *rig) reload(t *testing.T, code int, more string) {
	t.Helper()
	r.save(t, more)
	r.Run(t, code, "reload", "agent.toml")
}

// unruly is a file name that a browser or a terminal would act on.
const unruly = "<img src=x onerror=alert(1)><b>\x1b]2;owned\a\x1b[2J"

// unrulyShown matches it as text.
var unrulyShown = regexp.QuoteMeta(`<img src=x onerror=alert(1)><b>\x1b]2;owned\a\x1b[2J`)

// addUnrulySink adds a sink that fails with unruly in its error: its directory would have to be inside a file.
func (r *rig) addUnrulySink(t *testing.T) {
	r.Append(t, unruly, "")
	r.reload(t, 0, fmt.Sprintf(`
sources.one = { type = "seq", count = 1, channels = "side" }
channels.side.type = "memory"
sinks.odd = { type = "file", channel = "side", path = "%s/out" }
`, strings.NewReplacer("\x1b", `\u001b`, "\a", `\u0007`).Replace(unruly)))
}
