package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/javascript"
	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/python"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/script"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

const maxScriptBytes = 16 << 20

// languages holds the loader for each interpreter.
var languages = map[*interpreter.Interpreter]script.Language{
	interpreter.JavaScript: javascript.Load,
	interpreter.Python:     python.Load,
}

// scriptFilter is a component of type "script".
type scriptFilter struct {
	File     pipeline.Path `toml:"file" watch:"true"`
	Language string        `toml:"language" enum:"javascript,typescript,python"`
	Source   string        `toml:"source" literal:"true"`
	sandboxed

	// Set by Check.
	imports []string
}

// Check loads the script, and starts one instance to learn whether it accepts its params and what it declares.
func (s *scriptFilter) Check(env pipeline.Env) error {
	program, err := s.load(env)
	if err := errors.Join(err, s.checkSettings()); err != nil {
		return err
	}
	return s.probe(env, scriptCode{program, &s.sandboxed}, s.codeKey())
}

// WatchedFiles returns the script's imports, so that a change to one counts as a change to the config.
func (s *scriptFilter) WatchedFiles() []string { return s.imports }

// codeKey returns the key that gives the script.
func (s *scriptFilter) codeKey() string {
	if s.File == "" {
		return "source"
	}
	return "file"
}

func (s *scriptFilter) load(env pipeline.Env) (script.Program, error) {
	source, err := s.read(env)
	if err != nil {
		return nil, err
	}
	load := languages[s.interpreter()]
	if load == nil {
		return nil, pipeline.KeyErrorf(s.codeKey(), "the script's language is not known; set language, or end the file's name in one of %s",
			strings.Join(extensions(), ", "))
	}
	s.imports = nil
	reads := func(path string) { s.imports = append(s.imports, path) }
	program, err := load(context.Background(), source, script.Env{CacheDir: codeCache(env), Log: env.Log, Reads: reads})
	if err != nil {
		return nil, &pipeline.KeyError{Key: s.codeKey(), Err: err}
	}
	return program, nil
}

func (s *scriptFilter) read(env pipeline.Env) (script.Source, error) {
	switch {
	case s.File != "" && s.Source != "":
		return script.Source{}, pipeline.KeyErrorf("source", "the script is already in file; remove one of the two keys")
	case s.File == "" && s.Source == "":
		return script.Source{}, pipeline.KeyErrorf("file", "there is no script; name its file, or set language and source")
	case s.File == "" && s.Language == "":
		return script.Source{}, pipeline.KeyErrorf("source", `its language is not known; add a key such as language = "javascript"`)
	case s.File == "":
		return script.Source{Name: "source", Dir: env.ConfigDir, Text: s.Source, Language: s.Language}, nil
	}
	path := string(s.File)
	text, err := readScript(path)
	if err != nil {
		return script.Source{}, pipeline.KeyErrorf("file", "%w; name a script that the agent can read", err)
	}
	return script.Source{Name: filepath.Base(path), Path: path, Dir: filepath.Dir(path), Text: text, Language: s.Language}, nil
}

func readScript(path string) (string, error) {
	if err := checkReadable(path); err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxScriptBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", path, maxScriptBytes>>20)
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

// interpreter returns nil if neither the key language nor the file's extension names one.
func (s *scriptFilter) interpreter() *interpreter.Interpreter {
	if s.Language == "" {
		return interpreter.ForFile(string(s.File))
	}
	return interpreter.Named(s.Language)
}

func extensions() (all []string) {
	for _, in := range interpreter.All {
		all = append(all, in.Extensions...)
	}
	return all
}

// scriptCode is a loaded script, with the keys that it runs under.
type scriptCode struct {
	program script.Program
	keys    *sandboxed
}

func (c scriptCode) starter(env pipeline.Env, host *host) func(context.Context) (pool.Guest, error) {
	config := reactor.Config{Sandbox: c.keys.sandboxConfig(env), Params: c.keys.params, Steps: c.keys.stepConfig(host)}
	return func(ctx context.Context) (pool.Guest, error) { return c.program.Start(ctx, config) }
}

func (c scriptCode) hasConstant(text string) bool { return c.program.HasConstant(text) }

// codeCache returns the folder for compiled code, or "" if nothing may be written.
func codeCache(env pipeline.Env) string {
	if env.CacheDir == "" {
		return ""
	}
	return filepath.Join(env.CacheDir, "wasm")
}
