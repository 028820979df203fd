package config_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

func write(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "agent.toml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

const needsMuch = `
	agent = { data_dir = "state", shutdown_timeout = "${NOT_SET}" }
	dead_letters.max_bytes = "2MiB"
	monitoring.listen = "${NOT_SET}"
	clusters.disk.path = "/queue"
	sources.in = { type = "tail", channels = "main", interceptors = "mask", selector = "pick", id_salt = "${NOT_SET}" }
	interceptors.mask = { type = "wasm", module = "absent.wasm" }
	selectors.pick.type = "replicating"
	channels.main = { type = "file", cluster = "disk", capacity = "${NOT_SET}" }
	channels.topic = { type = "kafka", password = "${NOT_SET}" }
	sinks.out = { type = "web", channel = "main", url = "${NOT_SET}", password = { file = "absent" } }`

func TestStorageLoadsWithoutWhatOnlyARunNeeds(t *testing.T) {
	file := write(t, needsMuch)
	c, err := config.LoadStorage(file, options)
	if err != nil {
		t.Fatal(err)
	}
	dataDir := filepath.Join(filepath.Dir(file), "state")
	if string(c.Agent.DataDir) != dataDir || c.DeadLetters.MaxBytes != 2<<20 {
		t.Errorf("got %+v and %+v", c.Agent, c.DeadLetters)
	}
	if dirs := c.Channels[0].Probe.(channels.Stored).Journals("default"); !slices.Equal(dirs, []string{"/queue"}) {
		t.Errorf("the channel is in %q", dirs)
	}
	steps := c.Sources[0].Steps
	labels := []string{c.Sources[0].Label(), steps[0].Label(), steps[1].Label(), c.Channels[1].Label(), c.Sinks[0].Label()}
	if got := strings.Join(labels, ", "); got != "source in, interceptor mask, selector pick, channel topic, sink out" {
		t.Error(got)
	}
	if got, err := config.DataDirOf(file); got != dataDir || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStorageNeedsItsPaths(t *testing.T) {
	for _, path := range []string{"state", "/queue"} {
		_, err := config.LoadStorage(write(t, strings.Replace(needsMuch, path, "${NO_PATH}", 1)), options)
		if err == nil || !strings.Contains(err.Error(), "NO_PATH") || strings.Contains(err.Error(), "NOT_SET") {
			t.Errorf("without %s: %v", path, err)
		}
	}
}

func TestAnAbsentFileIsToldFromAWrongConfig(t *testing.T) {
	const absent = "password = { file = \"absent\" }\n"
	options := options
	options.WillRead = func(string) {}
	for text, want := range map[string]bool{
		valid + absent:                  true,
		valid + "tls.ca_file = 'none'":  true,
		valid + absent + "wait = 3":     false,
		valid + "password = { fle = 1}": false,
	} {
		if _, err := config.Load(write(t, text), options); err == nil || errors.Is(err, fs.ErrNotExist) != want || errors.Is(err, fs.ErrPermission) {
			t.Errorf("want %v for: %v", want, err)
		}
	}
	if _, err := config.Load(filepath.Join(t.TempDir(), "agent.toml"), options); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("for a missing config: %v", err)
	}
}
