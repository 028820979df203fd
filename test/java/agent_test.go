//go:build integration

package java

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/java"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// setup returns an agent whose config may use the cluster "java". All share one cache, so the bridge is compiled once.
func setup(t *testing.T, config string) agenttest.Setup {
	t.Helper()
	dir := t.TempDir()
	cache := filepath.Join(root, "cache")
	must(t, os.MkdirAll(cache, 0o700))
	must(t, os.Mkdir(filepath.Join(dir, "data"), 0o700))
	must(t, os.Symlink(cache, filepath.Join(dir, "data", "cache")))
	cluster := fmt.Sprintf("[clusters.java]\nflume_home = %q\njvm_options = ['-Xmx48m', '-XX:TieredStopAtLevel=1']\n", flumeHome(t))
	return agenttest.Setup{
		Config:     "[agent]\ndata_dir = 'data'\n" + cluster + config,
		Components: []pipeline.Definition{java.Interceptor, java.Selector, java.Source, java.Sink},
		Dir:        dir,
	}
}

// filtering returns the config of one interceptor, named "plugin", between the source "in" and the sink "out".
func filtering(class, keys string) string {
	return fmt.Sprintf(`
[sources.in]
type = "feed"
channels = ["main"]
interceptors = ["plugin"]
[channels.main]
type = "memory"
[sinks.out]
type = "capture"
channel = "main"
[interceptors.plugin]
type = "java"
cluster = "java"
class = "example.%s"
%s
`, class, keys)
}

// named returns events whose ids derive from their bodies.
func named(bodies ...string) []agenttest.Event {
	events := agenttest.Lines(bodies...)
	for i := range events {
		events[i].ID = pipeline.DeriveID(events[i].Body)
	}
	return events
}

func touch(t *testing.T, a *agenttest.Agent, name string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(a.Dir, name), nil, 0o600))
}

// awaitHealth waits until a component's health has some text, or is good if that is "".
func awaitHealth(t *testing.T, a *agenttest.Agent, component, text string) {
	t.Helper()
	agenttest.Eventually(t, fmt.Sprintf("the health of %s is %q", component, text), func() bool {
		err := a.Component(component).Health
		return text == "" && err == nil || text != "" && err != nil && strings.Contains(err.Error(), text)
	})
}
