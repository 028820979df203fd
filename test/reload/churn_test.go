//go:build integration

package reload

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/status"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// churnConfig changes, from edit to edit, both filters, and in turn the source, the channel and the sink.
func churnConfig(edit int) string {
	return fmt.Sprintf(`
		sources.numbers = { type = "seq", interceptors = ["stamp", "last"], channels = "c", batch_size = 1000 }
		sources.logs = { type = "taildir", paths = "in.log", interceptors = ["stamp", "last"], channels = "c", batch_size = %d }
		interceptors.stamp = { type = "wasm", module = "stamp.wasm", params.edit = "edit-%d" }
		interceptors.last = { type = "wasm", module = "fixed.wasm", params.edit = "edit-%[2]d" }
		channels.c = { type = "file", max_bytes = "%dMiB" }
		sinks.out = { type = "file", channel = "c", path = "out", batch_size = %d }
		monitoring.listen = "127.0.0.1:0"`, 1000+edit/3, edit, 64+(edit+1)/3, 1000+(edit+2)/3)
}

// churn is an agent that always has more to read than it can take.
type churn struct {
	running
	module, edit int
	written      int             // lines of in.log
	versions     map[string]bool // the stamps that have been in force
}

func (c *churn) version() string {
	return fmt.Sprintf("module-%03d edit-%d module-999 edit-%[2]d", c.module, c.edit)
}

func (c *churn) topUp() {
	var lines strings.Builder
	for _, component := range c.status().Components {
		for ; component.Name == "logs" && c.written < int(component.In)+100_000; c.written++ {
			fmt.Fprintf(&lines, "L%d\n", c.written)
		}
	}
	c.Append(c.t, "in.log", lines.String())
}

// change makes the nth change. Four in every ten are broken, and then undone.
func (c *churn) change(n int) {
	file := "agent.toml"
	content := ""
	switch n % 10 {
	case 2:
		content = strings.Replace(churnConfig(c.edit+1), "batch_size", "bacth_size", 1)
	case 4:
		file = "stamp.wasm"
		content = stamp(c.t, 777)[:1000]
	case 7:
		content = strings.Replace(churnConfig(c.edit+1), "edit-"+strconv.Itoa(c.edit+1), "refused", 1)
	case 9:
		content = churnConfig(c.edit + 1)[:200]
	case 0, 3, 6:
		c.module++
		c.apply(n, "stamp.wasm", stamp(c.t, c.module))
		return
	default:
		c.edit++
		c.apply(n, file, churnConfig(c.edit))
		return
	}
	good := c.Read(c.t, file)
	c.Write(c.t, file, content)
	binary.WantText(c.t, c.Run(c.t, 1, "reload", "data").Stderr(), "not reloaded")
	if !slices.ContainsFunc(c.status().Problems, func(p status.Problem) bool { return p.Name == "config" }) {
		c.t.Errorf("health does not show that change %d was rejected", n)
	}
	c.awaitVersion()
	c.Write(c.t, file, good)
	binary.WantText(c.t, c.Run(c.t, 0, "reload", "data").Stdout(), "no component changed")
}

// apply makes a good change. The watcher alone finds one in four.
func (c *churn) apply(n int, file, content string) {
	c.Write(c.t, file, content)
	c.versions[c.version()] = true
	if n%4 > 0 {
		c.Signal(syscall.SIGHUP)
	}
	c.awaitVersion()
}

// awaitVersion returns once events of the current version reach the channel.
func (c *churn) awaitVersion() {
	ctx, found := context.WithCancel(c.t.Context())
	defer found()
	go func() {
		_ = c.remote().Tap(ctx, "c", 100, func(s admin.Sample) error {
			if len(s.Effects) > 0 && strings.HasSuffix(string(s.Effects[0].In.Body), c.version()) {
				found()
			}
			return nil
		})
	}()
	c.Until("it stamps "+c.version(), func() bool { return ctx.Err() != nil })
}

// usage returns the least of several readings, since each includes whatever is in flight.
func (c *churn) usage() map[string]float64 {
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(c.Stderr())
	least := map[string]float64{}
	for range 20 {
		response, err := http.Get("http://" + address + "/metrics/prometheus")
		if err != nil {
			c.t.Fatal(err)
		}
		text, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		for _, match := range usageMetrics.FindAllStringSubmatch(string(text), -1) {
			value, _ := strconv.ParseFloat(match[2], 64)
			if was, seen := least[match[1]]; !seen || value < was {
				least[match[1]] = value
			}
		}
		c.awaitVersion()
	}
	return least
}

var usageMetrics = regexp.MustCompile(`(?m)^(go_goroutines|process_open_fds|process_resident_memory_bytes) (.+)$`)

func TestFiftyChangesUnderFullLoad(t *testing.T) {
	c := &churn{running: start(t, map[string]string{
		"agent.toml": churnConfig(0), "stamp.wasm": stamp(t, 0), "fixed.wasm": stamp(t, 999), "in.log": "",
	})}
	c.versions = map[string]bool{c.version(): true}
	var warm map[string]float64
	for n := range 60 { // the first ten let the pools fill
		c.topUp()
		if n == 10 {
			warm = c.usage()
		}
		c.change(n)
	}
	c.topUp()

	// The thirty good changes replaced 90 filters of over 8 MiB: each margin is far below one leak for each.
	end := c.usage()
	t.Logf("before: %v\nafter:  %v", warm, end)
	for metric, margin := range map[string]float64{"go_goroutines": 12, "process_open_fds": 5, "process_resident_memory_bytes": 100 << 20} {
		if warm[metric] == 0 || end[metric] > warm[metric]+margin {
			t.Errorf("%s went from %.0f to %.0f", metric, warm[metric], end[metric])
		}
	}

	// Without the endless source, the agent can finish the file.
	c.Stop()
	binary.WantText(t, c.Stderr(), "the account balances")
	numbers, _ := strconv.Atoi(strings.ReplaceAll(regexp.MustCompile(`source numbers +0 +([\d,]+)`).FindStringSubmatch(c.Stderr())[1], ",", ""))
	c.Write(t, "agent.toml", strings.Replace(churnConfig(c.edit), "sources.numbers", "#", 1))
	c.Run(t, 0, "run", "agent.toml", "--drain")
	c.checkOutput(map[bool]int{false: numbers, true: c.written})
}

// checkOutput wants each source's events once and in order, and each version at work. want is keyed by "from the log".
func (c *churn) checkOutput(want map[bool]int) {
	files, _ := filepath.Glob(filepath.Join(c.Dir, "out/*"))
	got := map[bool]int{}
	seen := map[string]bool{}
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			c.t.Fatal(err)
		}
		for lines := bufio.NewScanner(file); lines.Scan(); {
			event, version, _ := strings.Cut(lines.Text(), " ")
			number, fromLog := strings.CutPrefix(event, "L")
			if number != strconv.Itoa(got[fromLog]) || !c.versions[version] {
				c.t.Fatalf("after %v events comes %q", got, lines.Text())
			}
			got[fromLog]++
			seen[version] = true
		}
		_ = file.Close()
	}
	c.t.Logf("%d events, by %d versions", got[false]+got[true], len(seen))
	if got[false] != want[false] || got[true] != want[true] || len(seen) != len(c.versions) {
		c.t.Errorf("got %v events by %d versions, want %v by %d", got, len(seen), want, len(c.versions))
	}
}

func TestNoReloadLeavesOnlyTheSignal(t *testing.T) {
	const config = `
		sources.in = { type = "seq", rate = 200, interceptors = "stamp", channels = "c" }
		interceptors.stamp = { type = "wasm", module = "stamp.wasm" }
		channels.c.type = "memory"
		sinks.out = { type = "console", channel = "c" }`
	files := map[string]string{"agent.toml": config, "stamp.wasm": stamp(t, 0)}
	deaf := start(t, files, "--no-reload")
	watching := start(t, files)

	// By the time that one has twice seen a change, so would the other.
	deaf.Write(t, "stamp.wasm", stamp(t, 1))
	for version := 1; version <= 2; version++ {
		watching.Write(t, "stamp.wasm", stamp(t, version))
		watching.awaitOutput(fmt.Sprintf("module-%03d", version))
	}
	if strings.Contains(deaf.Stdout(), "module-001") {
		t.Error("it reloaded in spite of --no-reload")
	}
	deaf.Signal(syscall.SIGHUP)
	deaf.awaitOutput("module-001")
}
