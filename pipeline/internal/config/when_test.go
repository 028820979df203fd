package config_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

type step struct{}

func (*step) Intercept(context.Context, *pipeline.Batch) error { return nil }

func parseWhen(when string) (func(pipeline.Event) bool, error) {
	definitions := append(slices.Clone(options.Definitions), pipeline.DefineInterceptor[step]("step", ""))
	text := with("channels =", "interceptors = 'i'\nchannels =") + "[interceptors.i]\ntype = 'step'\nwhen = " + when
	c, err := config.Parse("agent.toml", text, config.Options{Definitions: definitions})
	if err != nil {
		return nil, err
	}
	return c.Sources[0].Steps[0].When, nil
}

func TestOtherToolsConditionsAreRefusedUnlessEscaped(t *testing.T) {
	for advice, values := range map[string][]string{
		"no negation": {"!DEBUG", "!= DEBUG", "<>DEBUG", "NOT DEBUG"},
		"no ranges":   {">=500", "< 0.5", "500..599"},
		"no patterns": {"5*", "*.log", ".*", "^ERR", "OR$", "=~ x", "/a|b/"},
		"bare value":  {"==INFO", "= INFO"},
		"as a list":   {"INFO|WARN", "(a|b)", "INFO,WARN", "INFO, WARN", "a OR b"},
	} {
		for _, value := range values {
			if _, err := parseWhen("{ h = '" + value + "' }"); !strings.Contains(fmt.Sprint(err), advice) {
				t.Errorf("%s: %v", value, err)
			}
			if got, err := parseWhen(`{ h = '\` + value + "' }"); err != nil || !got(withHeader("h", value)) {
				t.Errorf("escaped %s: %v", value, err)
			}
		}
	}
	for when, advice := range map[string]string{
		`{ "!level" = "DEBUG" }`: "no negation",
		`{ ".level" = "INFO" }`:  "bare name",
		`{ "[level]" = "INFO" }`: "bare name",
		`{ level = [] }`:         "an empty list matches no event",
		`{ level.ne = "DEBUG" }`: "expected a string",
		`'level != "DEBUG"'`:     `key "when": column 1 of the expression`,
		`''`:                     "the expression is empty",
		`['body.a', 'body.b']`:   "expected a string",
	} {
		if _, err := parseWhen(when); !strings.Contains(fmt.Sprint(err), advice) {
			t.Errorf("%s: %v", when, err)
		}
	}
}

func TestOrdinaryValuesAreTakenAsTheyAre(t *testing.T) {
	values := []string{"*", "", "!", "5xx", "/api/", "not found", "<html>", `\server\share`, "a.b-c", "text/plain; q=1", "$"}
	for _, value := range values {
		accepts, err := parseWhen("{ 'dead_letter.stage' = ['" + value + "'] }")
		if err != nil || !accepts(withHeader("dead_letter.stage", value)) || accepts(withHeader("other", value)) {
			t.Errorf("%s: %v", value, err)
		}
	}
}

func withHeader(name, value string) pipeline.Event {
	return agenttest.Batch(agenttest.Event{Headers: map[string]string{name: value}}).At(0)
}
