// Package flume holds the commands import and agent, which read a Flume properties file.
package flume

import (
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/translate"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// translate reads the files, given the text of the first, and checks the result. It calls report with each finding that
// does not keep the agent from running. If the TOML only fails its check, it is returned along with the error.
func (c *invocation) translate(first []byte, options agent.Options, report func(translate.Finding)) (string, error) {
	files := []translate.File{{Name: c.files[0], Text: first}}
	for _, name := range c.files[1:] {
		text, err := translate.ReadFile(name)
		if err != nil {
			return "", err
		}
		files = append(files, translate.File{Name: name, Text: text})
	}
	result := translate.Translate(files, c.options)
	var refusals []error
	for _, f := range result.Findings {
		if f.Level == translate.Refusal {
			refusals = append(refusals, errors.New(f.String()))
		} else {
			report(f)
		}
	}
	if refusals != nil {
		return "", errors.Join(refusals...)
	}
	if _, err := agent.Parse(c.files[0], result.TOML, options); err != nil {
		return result.TOML, atOrigins(err, result)
	}
	return result.TOML, nil
}

// atOrigins points each mistake in the TOML at the line that it came from.
func atOrigins(err error, result translate.Result) error {
	mistakes, ok := errors.AsType[admin.Mistakes](err)
	if !ok {
		return err
	}
	var placed []error
	for _, m := range mistakes {
		if m.Line == 0 {
			placed = append(placed, errors.New(m.String()))
			continue
		}
		origin := result.Origins[min(m.Line, len(result.Origins))-1]
		placed = append(placed, fmt.Errorf("%s: %s: %s", origin, translate.Refusal, m.Message))
	}
	return errors.Join(placed...)
}
