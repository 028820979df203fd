package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

type parsingStep struct {
	step
	Patterns     []string `toml:"patterns,required"`
	PatternFiles []string `toml:"pattern_files"`
	FromField    string   `toml:"from_field"`
	ToField      string   `toml:"to_field"`
	Overwrite    bool     `toml:"overwrite"`
	Multiline    *struct {
		Start string `toml:"start"`
	} `toml:"multiline"`
}

func (s *parsingStep) Check(pipeline.Env) error {
	if s.Multiline != nil && s.Multiline.Start == "" {
		return pipeline.KeyErrorf("multiline", "give start")
	}
	return nil
}

func TestAKeyOfLogstashGetsOneMessageWithTheFix(t *testing.T) {
	definitions := append(slices.Clone(options.Definitions), pipeline.DefineInterceptor[parsingStep]("step", ""))
	const patterns = "patterns = 'x'\n"
	for keys, want := range map[string]string{
		"match = { message = 'x' }":          `did you mean "patterns"?`,
		patterns + "patterns_dir = ['p']":    `did you mean "pattern_files"?`,
		patterns + "source = 'm'":            `did you mean "from_field"?`,
		patterns + "target = 'm'":            `did you mean "to_field"?`,
		patterns + "overwrite = ['message']": "write overwrite = true",
		patterns + "multiline.pattern = 'x'": `unknown key "multiline.pattern"`,
		patterns + "multiline.start = [1]":   `key "multiline.start"`,
	} {
		text := with("channels =", "interceptors = 'i'\nchannels =") + "[interceptors.i]\ntype = 'step'\n" + keys
		_, err := config.Parse("agent.toml", text, config.Options{Definitions: definitions})
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s\ngot %s, want only %s", keys, got, want)
		}
	}
}

func TestAForeignTypeLeadsToOurs(t *testing.T) {
	definitions := append(slices.Clone(options.Definitions), pipeline.DefineInterceptor[parsingStep]("reduce", ""))
	text := with("channels =", "interceptors = 'i'\nchannels =") + "[interceptors.i]\ntype = 'aggregate'\n"
	_, err := config.Parse("agent.toml", text, config.Options{Definitions: definitions})
	if !strings.Contains(fmt.Sprint(err), `did you mean "reduce"?`) {
		t.Error(err)
	}
}
