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

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

var counterPattern = regexp.MustCompile(`^[a-z0-9_*]+$`)

// checkSettings finds the mistakes that show without running the module.
func (s *sandboxed) checkSettings() error {
	mistakes := []error{s.Check()}
	s.params = nil
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		value, err := paramText(s.Params[name])
		if err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("params."+name, "%w; write it as a string", err))
		}
		s.params = append(s.params, abi.Param{Name: name, Value: value})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		if err := checkReadable(string(s.Files[name])); err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("files."+name, "%w; name a file that the agent can read", err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if !validVariable(name, string(s.Env[name])) {
			mistakes = append(mistakes, pipeline.KeyErrorf("env."+name, `a variable needs a name without "=", and cannot hold NUL`))
		}
	}
	for _, pattern := range s.Counters {
		if !counterPattern.MatchString(pattern) {
			mistakes = append(mistakes, pipeline.KeyErrorf("counters",
				"%q can match no counter; use lower-case letters, digits and _, with * for any text", pattern))
		}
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
func (s *sandboxed) sandboxConfig(env pipeline.Env) sandbox.Config {
	config := sandbox.Config{
		MemoryLimit: int64(s.MemoryLimit),
		MemoryUsed:  env.Metrics.Gauge("wasm_memory_bytes"),
		Files:       map[string]string{},
		Env:         map[string]string{},
		Log:         sandbox.NewLog(env.Log, env.Metrics.Counter("wasm_log_lines_dropped")),
	}
	for name, path := range s.Files {
		config.Files[name] = string(path)
	}
	for name, value := range s.Env {
		config.Env[name] = string(value)
	}
	return config
}

func (s *sandboxed) stepConfig(host *host) step.Config {
	return step.Config{Timeout: s.Timeout, MaxOutput: int64(s.MaxOutput), Host: host}
}
