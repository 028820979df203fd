// Package flume holds the commands import and agent, which read a Flume properties file.
package flume

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/translate"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// translate reads the files, given the text of the first, and checks the result. Findings that do not keep the agent
// from running go to tell. TOML that only fails its check is returned along with the error.
func (c *call) translate(first []byte, options agent.Options, tell func(translate.Finding)) (string, error) {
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
			tell(f)
		}
	}
	if refusals != nil {
		return "", errors.Join(refusals...)
	}
	if _, err := agent.Parse(c.files[0], result.TOML, options); err != nil {
		return result.TOML, c.atOrigins(err, result)
	}
	return result.TOML, nil
}

// atOrigins points each mistake in the TOML at the line that it came from.
func (c *call) atOrigins(mistakes error, result translate.Result) error {
	place := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(strings.ToValidUTF8(c.files[0], "?")) + `:(\d+): `)
	return errors.New(place.ReplaceAllStringFunc(mistakes.Error(), func(match string) string {
		line, _ := strconv.Atoi(place.FindStringSubmatch(match)[1]) // it is digits
		return fmt.Sprintf("%s: %s: ", result.Origins[min(line, len(result.Origins))-1], translate.Refusal)
	}))
}
