//go:build integration

package servers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestKafkaKeepsRecordsAcrossRestarts(t *testing.T) {
	const login = `org.apache.kafka.common.security.plain.PlainLoginModule required `
	kafka := ForTest(t, StartKafka, KafkaConfig{
		Listeners: []string{"SASL_PLAINTEXT"},
		Properties: map[string]string{
			"sasl.enabled.mechanisms":                             "PLAIN",
			"listener.name.sasl_plaintext.plain.sasl.jaas.config": login + "\n" + `user_ada="lovelace";`,
		},
	})
	tool := func(name, stdin string, args ...string) string {
		t.Helper()
		cmd := kafka.Tool(t.Context(), "org.apache.kafka.tools."+name, append(args, "--topic", "logs")...)
		var stderr strings.Builder
		cmd.Stdin = strings.NewReader(stdin)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, &stderr)
		}
		return string(out)
	}

	tool("ConsoleProducer", "one\ntwo\n", "--bootstrap-server", kafka.Addr, "--sync")
	restart(t, &kafka.server, kafka.Stop)
	restart(t, &kafka.server, kafka.Kill)

	client := filepath.Join(t.TempDir(), "client.properties")
	must(t, writeProperties(client, map[string]string{
		"security.protocol": "SASL_PLAINTEXT",
		"sasl.mechanism":    "PLAIN",
		"sasl.jaas.config":  login + `username="ada" password="lovelace";`,
	}))
	got := tool("consumer.ConsoleConsumer", "", "--bootstrap-server", kafka.Listeners["SASL_PLAINTEXT"], "--command-config", client,
		"--partition", "0", "--offset", "earliest", "--max-messages", "2", "--timeout-ms", fmt.Sprint(patience.Milliseconds()))
	if got != "one\ntwo\n" {
		t.Errorf("consumed %q, want one and two", got)
	}

	must(t, kafka.Close())
	if _, err := os.Stat(kafka.dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the data outlived Close: %v", err)
	}
}
