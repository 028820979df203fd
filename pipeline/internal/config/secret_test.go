package config_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

func TestASecretFileStandsWhereverTextDoes(t *testing.T) {
	secret := "{ file = '" + write(t, "s3cret\n") + "' }"
	text := with(`"u"`, secret) + fmt.Sprintf("params = { file = 'kept', a = %[1]s, b = [{ c = %[1]s }], d = { file = 'kept', e = 1 } }", secret)
	c, err := config.Parse("agent.toml", text, options)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]any{
		"file": "kept", "a": "s3cret", "b": []any{map[string]any{"c": "s3cret"}}, "d": map[string]any{"file": "kept", "e": int64(1)},
	}
	if got := c.Sinks[0].Probe.(*sink); got.URL != "s3cret" || !reflect.DeepEqual(got.Params, want) {
		t.Errorf("got %+v", got)
	}
	if keys, err := c.Sinks[0].OwnKeys(); err != nil || strings.Contains(fmt.Sprint(keys), "s3cret") {
		t.Errorf("the keys are %v, %v", keys, err)
	}
	for _, key := range []string{"port", "format", "file"} {
		if _, err := config.Parse("agent.toml", valid+key+" = "+secret, options); !strings.Contains(fmt.Sprint(err), "but found a table") {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestMistakesDoNotQuoteSecrets(t *testing.T) {
	for _, text := range []string{
		with(`l = "main"`, "l.file = '"+write(t, "s3cret\tkey")+"'"),
		valid + `wait = "https://host/s3cret"`,
		valid + `port = "ann:s3cret@host:80"`,
		valid + `file = "https://host/?key=s3cret"`,
	} {
		if _, err := config.Parse("agent.toml", text, options); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v", err)
		}
	}
}

func TestPublicMistakesNameOnlyPlacesAndKeys(t *testing.T) {
	_, err := config.Parse("agent.toml", valid+"port = 's3cret'\nwiat = 1", options)
	mistakes, _ := errors.AsType[config.Mistakes](err)
	const want = `agent.toml:10: sink "out": key "port": (see the log)` + "\n" + `agent.toml:11: sink "out": unknown key "wiat"; did you mean "wait"?`
	if got := mistakes.Public(); got != want {
		t.Error(got)
	}
}
