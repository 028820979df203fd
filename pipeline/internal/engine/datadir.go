package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
)

func (a *Agent) dirOf(c *config.Component) string {
	return filepath.Join(a.DataDir(), string(c.Kind)+"s", c.Name)
}

func (a *Agent) channelsDir() string { return filepath.Join(a.DataDir(), "channels") }

func (a *Agent) ledgerDir() string { return filepath.Join(a.DataDir(), "ledger") }

func (a *Agent) sourceDir(name string) string { return filepath.Join(a.DataDir(), "sources", name) }

// OpenDeadLetters opens the store of dead letters, and also returns the environment that holds its health.
func (a *Agent) OpenDeadLetters(readOnly bool) (*deadletter.Store, pipeline.Env, error) {
	env := pipeline.NewEnv("dead_letters", a.options.Log)
	store, err := deadletter.Open(a.DataDir(), int64(a.config().DeadLetters.MaxBytes), readOnly, env)
	return store, env, err
}

// unusedJournals returns the journals that no channel of a config puts into, oldest first. Those that belong to one
// all the same are marked as backlogs.
func (a *Agent) unusedJournals(c *config.Config, m manifest.Manifest) (unused []manifest.Journal) {
	known := slices.Clone(m.Journals)
	seen := map[string]bool{}
	for _, channel := range c.Channels {
		for _, dir := range a.journalsOf(channel) {
			seen[dir] = true
			known = append(known, manifest.Journal{Dir: filepath.Join(dir, channels.SavedDir), Channel: channel.Name, Backlog: true})
		}
	}
	names, _ := disk.OS.List(a.channelsDir()) // it may not exist
	for _, name := range names {
		dir := filepath.Join(a.channelsDir(), name)
		known = append(known,
			manifest.Journal{Dir: filepath.Join(dir, channels.SavedDir), Channel: name},
			manifest.Journal{Dir: dir, Channel: name},
			manifest.Journal{Dir: filepath.Join(dir, savedMemoryDir), Channel: name, Backlog: true})
	}
	for _, j := range known {
		if !seen[j.Dir] && journal.Exists(j.Dir) {
			seen[j.Dir] = true
			j.Backlog = a.isBacklog(c, j)
			unused = append(unused, j)
		}
	}
	return unused
}

// isBacklog reports whether an unused journal's events belong to the sinks of its channel. They need not if the
// channel has another path now: they may have been copied there.
func (a *Agent) isBacklog(c *config.Config, j manifest.Journal) bool {
	if channelNamed(c, j.Channel) == nil || sinksOf(c, j.Channel) == nil {
		return false
	}
	dirs := a.journalsOf(channelNamed(c, j.Channel))
	return j.Backlog || dirs == nil || slices.Contains(dirs, filepath.Dir(j.Dir))
}

// ChannelDirs returns the directories that hold a channel's events, in the order they are taken.
func (a *Agent) ChannelDirs(name string) (dirs []string, err error) {
	m, err := a.readManifest()
	if err != nil {
		return nil, err
	}
	c := channelNamed(a.config(), name)
	for _, j := range a.unusedJournals(a.config(), m) {
		if j.Channel == name && (j.Backlog || c == nil) {
			dirs = append(dirs, j.Dir)
		}
	}
	if c != nil {
		dirs = append(dirs, a.journalsOf(c)...)
	}
	switch {
	case dirs != nil:
		return dirs, nil
	case c != nil:
		return nil, &ConfigError{fmt.Errorf("%s is a %s channel, which keeps nothing on this disk", c, c.Type)}
	}
	return nil, noSuchChannel(a.config(), name)
}

// deleteJournals also removes the directories that this empties, but not one that the user chose.
func (a *Agent) deleteJournals(dirs []string) error {
	for _, dir := range dirs {
		if err := journal.Delete(dir); err != nil {
			return err
		}
		if strings.HasPrefix(dir, a.channelsDir()+string(filepath.Separator)) {
			_ = os.Remove(dir) // fails if it holds anything else
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
