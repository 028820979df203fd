package runtime

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/program"
)

// paramPrefix starts the name of the environment variable in which a program finds a param.
const paramPrefix = "SLUICE_PARAM_"

func paramVariable(name string) string { return paramPrefix + strings.ToUpper(name) }

// checkProgramSettings finds the mistakes in the keys of a WASI program.
func (f *filter) checkProgramSettings() error {
	var mistakes []error
	if len(f.Files) > 0 {
		mistakes = append(mistakes, pipeline.KeyErrorf("files", "a WASI program cannot read these; give it their directory in mounts"))
	}
	if len(f.Counters) > 0 {
		mistakes = append(mistakes, pipeline.KeyErrorf("counters", "a WASI program has none; remove this key"))
	}
	if slices.ContainsFunc(f.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		mistakes = append(mistakes, pipeline.KeyErrorf("args", "an argument cannot hold NUL"))
	}
	for _, at := range slices.Sorted(maps.Keys(f.Mounts)) {
		if !path.IsAbs(at) || path.Clean(at) != at {
			mistakes = append(mistakes, pipeline.KeyErrorf("mounts."+at,
				"the key is where the program sees the directory; write it as %q", path.Clean("/"+at)))
		} else if root, err := os.OpenRoot(string(f.Mounts[at])); err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("mounts."+at, "%w; name a directory that the agent can read", err))
		} else {
			_ = root.Close()
		}
	}
	taken := map[string]bool{}
	for _, p := range f.params {
		variable := paramVariable(p.Name)
		if _, inEnv := f.Env[variable]; inEnv || taken[variable] {
			mistakes = append(mistakes, pipeline.KeyErrorf("params."+p.Name, "another param or env sets %s too; rename one", variable))
		} else if !validVariable(variable, p.Value) {
			mistakes = append(mistakes, pipeline.KeyErrorf("params."+p.Name, `a program's param needs a name without "=", and cannot hold NUL`))
		}
		taken[variable] = true
	}
	return errors.Join(mistakes...)
}

// refuseProgramSettings finds the keys that would do nothing for a filter built with an SDK.
func (f *filter) refuseProgramSettings() error {
	var mistakes []error
	refuse := func(key string, set bool, fix string) {
		if set {
			mistakes = append(mistakes, pipeline.KeyErrorf(key, "this is only for a WASI program, and the module is built with an SDK; %s", fix))
		}
	}
	refuse("args", len(f.Args) > 0, "use params")
	refuse("mounts", len(f.Mounts) > 0, "use files")
	refuse("format", f.Format == "json", "remove it")
	return errors.Join(mistakes...)
}

// WatchedFiles returns the files that a program opened as it started, such as its script. The agent watches their content.
func (f *filter) WatchedFiles() []string { return f.startFiles }

// Outdated reports whether a file that a program opened later has changed. A reload then replaces the filter.
func (f *filter) Outdated() bool { return f.opened.Changed(f.startFiles) }

func (f *filter) programConfig(env pipeline.Env, host *host) program.Config {
	var advised sync.Map
	config := program.Config{
		Sandbox:   f.sandboxConfig(env),
		Args:      append([]string{filepath.Base(string(f.Module))}, f.Args...),
		Mounts:    map[string]string{},
		Opened:    &f.opened,
		Format:    f.Format,
		Timeout:   f.Timeout,
		MaxOutput: int64(f.MaxOutput),
		Fail:      host.Fail,
		Slow: func(advice string) {
			if _, before := advised.LoadOrStore(advice, true); !before {
				env.Log.Warn(advice)
			}
		},
	}
	for at, dir := range f.Mounts {
		config.Mounts[at] = string(dir)
	}
	for _, p := range f.params {
		config.Sandbox.Env[paramVariable(p.Name)] = p.Value
	}
	return config
}
