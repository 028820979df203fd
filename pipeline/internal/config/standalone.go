package config

import (
	"errors"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// Standalone makes a component from keys that come from no file, and checks it. Strings are taken as they are,
// and paths count from env.ConfigDir.
func Standalone(d pipeline.Definition, keys map[string]any, env pipeline.Env) (any, error) {
	doc := &document{dir: env.ConfigDir, literal: true}
	t := doc.table(node{value: keys}, "")
	value := d.New()
	t.fill(value)
	t.finish()
	check(t, value, env)
	var messages []string
	for _, m := range doc.mistakes {
		messages = append(messages, m.Message)
	}
	if messages != nil {
		return nil, errors.New(strings.Join(messages, "\n"))
	}
	return value, nil
}
