package runtime

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

// filter is a component of type "wasm".
type filter struct {
	Module      pipeline.Path              `toml:"module,required" watch:"true"`
	Params      map[string]any             `toml:"params"`
	OnError     string                     `toml:"on_error" default:"dead_letter" enum:"dead_letter,pass,drop"`
	Timeout     time.Duration              `toml:"timeout" default:"2s" min:"1ms" max:"1h"`
	MemoryLimit pipeline.Bytes             `toml:"memory_limit" default:"256MiB" min:"64KiB" max:"2047MiB"`
	MaxOutput   pipeline.Bytes             `toml:"max_output" default:"16MiB" min:"1KiB" max:"256MiB"`
	Workers     *int                       `toml:"workers" min:"1" max:"1024"`
	Stateful    *bool                      `toml:"stateful"`
	Counters    []string                   `toml:"counters"`
	Files       map[string]pipeline.Path   `toml:"files" watch:"true"`
	Env         map[string]pipeline.Secret `toml:"env"`

	// Only for WASI programs.
	Args   []string                 `toml:"args"`
	Mounts map[string]pipeline.Path `toml:"mounts"`
	Format string                   `toml:"format" default:"text" enum:"text,json"`

	checked
	opened
}

var counterPattern = regexp.MustCompile(`^[a-z0-9_*]+$`)

// checkSettings finds the mistakes that show without running the module.
func (f *filter) checkSettings() error {
	var mistakes []error
	f.params = nil
	for _, name := range slices.Sorted(maps.Keys(f.Params)) {
		value, err := paramText(f.Params[name])
		if err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("params."+name, "%w; write it as a string", err))
		}
		f.params = append(f.params, abi.Param{Name: name, Value: value})
	}
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		if err := checkReadable(string(f.Files[name])); err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("files."+name, "%w; name a file that the agent can read", err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		if !validVariable(name, string(f.Env[name])) {
			mistakes = append(mistakes, pipeline.KeyErrorf("env."+name, `a variable needs a name without "=", and cannot hold NUL`))
		}
	}
	for _, pattern := range f.Counters {
		if !counterPattern.MatchString(pattern) {
			mistakes = append(mistakes, pipeline.KeyErrorf("counters",
				"%q can match no counter; use lower-case letters, digits and _, with * for any text", pattern))
		}
	}
	if f.isProgram {
		mistakes = append(mistakes, f.checkProgramSettings())
	} else if f.module != nil {
		mistakes = append(mistakes, f.refuseProgramSettings())
	}
	return errors.Join(mistakes...)
}

func validVariable(name, value string) bool {
	return name != "" && !strings.ContainsAny(name, "=\x00") && !strings.Contains(value, "\x00")
}

func paramText(value any) (string, error) {
	if text, ok := value.(string); ok {
		return text, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// checkReadable refuses a pipe or device, on which a read could outlast any timeout.
func checkReadable(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// sandboxConfig returns what instances may use, with their logs and metrics going to env.
func (f *filter) sandboxConfig(env pipeline.Env) sandbox.Config {
	config := sandbox.Config{
		MemoryLimit: int64(f.MemoryLimit),
		MemoryUsed:  env.Metrics.Gauge("wasm_memory_bytes"),
		Files:       map[string]string{},
		Env:         map[string]string{},
		Log:         sandbox.NewLog(env.Log, env.Metrics.Counter("wasm_log_lines_dropped")),
	}
	for name, path := range f.Files {
		config.Files[name] = string(path)
	}
	for name, value := range f.Env {
		config.Env[name] = string(value)
	}
	return config
}

func (f *filter) reactorConfig(env pipeline.Env, host *host) reactor.Config {
	return reactor.Config{
		Sandbox:   f.sandboxConfig(env),
		Params:    f.params,
		Timeout:   f.Timeout,
		MaxOutput: int64(f.MaxOutput),
		Host:      host,
	}
}
