//go:build integration

package install

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// inPod returns the agent.toml of an example, and the environment that its container gets.
func inPod(t *testing.T, name string) (config string, env []string) {
	var configMap struct{ Data map[string]string }
	var workload struct {
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Env []struct{ Name, Value string }
					}
				}
			}
		}
	}
	documents := yaml.NewDecoder(strings.NewReader(binary.Shell{Dir: binary.Checkout("examples/kubernetes")}.Read(t, name)))
	must(t, documents.Decode(&configMap))
	must(t, documents.Decode(&workload))
	for _, variable := range workload.Spec.Template.Spec.Containers[0].Env {
		env = append(env, variable.Name+"="+cmp.Or(variable.Value, "from-the-pod"))
	}
	return configMap.Data["agent.toml"], env
}

func TestKubernetesConfigsAreValid(t *testing.T) {
	for _, name := range []string{"daemonset.yaml", "deployment.yaml"} {
		config, env := inPod(t, name)
		s := binary.In(t, map[string]string{"agent.toml": config})
		s.Env = env
		binary.WantText(t, s.Run(t, 0, "check", "agent.toml").Stdout(), "at least once")
	}
}

func TestDaemonSetReadsContainerLogs(t *testing.T) {
	config, env := inPod(t, "daemonset.yaml")
	config = strings.ReplaceAll(config, `"/var/`, `"var/`)
	config = regexp.MustCompile(`(?s)\[sinks\.out].*`).ReplaceAllString(config,
		`[sinks]`+"\n"+`out = { type = "file", channel = "buffer", path = "out", format = "headers_text" }`)
	s := binary.In(t, map[string]string{
		"agent.toml": config,
		"var/log/pods/shop_web-1_0a1b/nginx/0.log":         "2026-01-02T03:04:05.678901234Z stderr P no such\n2026-01-02T03:04:05.7Z stderr F  page\n",
		"var/log/pods/ops_sluice-node-x_2c3d/sluice/0.log": "2026-01-02T03:04:06Z stderr F its own log\n",
	})
	s.Env = env
	s.Run(t, 0, "run", "agent.toml", "--drain")
	got := s.Finished(t, "out")
	if len(got) != 1 {
		t.Fatalf("want one event, got %q", got)
	}
	binary.WantText(t, got[0], "container=nginx", "namespace=shop", "node=from-the-pod", "pod=web-1,", "stream=stderr", "timestamp=1767323045678", "} no such page")
}

func TestKubernetesDocumentsHaveTheirTimeAndOrigin(t *testing.T) {
	t.Parallel()
	kafka := servers.Use(t, servers.SharedKafka)
	search := servers.Use(t, servers.SharedElasticsearch)
	must(t, kafka.CreateTopic("container-logs", 1))
	must(t, kafka.CreateTopic("container-logs-rejected", 1))
	for _, name := range []string{"daemonset.yaml", "deployment.yaml"} {
		config, _ := inPod(t, name)
		s := binary.In(t, map[string]string{
			"agent.toml": strings.NewReplacer(`"/var/`, `"var/`, "0.0.0.0:41414", "127.0.0.1:0").Replace(config),
			"var/log/pods/shop_web-1_0a1b/app/0.log": "2026-01-02T03:04:05.678901234Z stderr F started\n" +
				`2026-01-02T03:04:06Z stdout F {"namespace":"bank"}` + "\n",
		})
		s.Env = []string{"KAFKA=" + kafka.Addr, "ELASTICSEARCH=" + search.URL, "NODE_NAME=n1"}
		s.Run(t, 0, "run", "agent.toml", "--drain")
	}

	const origin = `"node":"n1","namespace":"shop","pod":"web-1","container":"app"`
	binary.SameSet(t, "the documents", search.Documents(t, "containers-2026.01.02"), []string{
		`{"message":"started",` + origin + `,"stream":"stderr","@timestamp":"2026-01-02T03:04:05.678901234Z"}`,
		`{"original_namespace":"bank",` + origin + `,"stream":"stdout","@timestamp":"2026-01-02T03:04:06.000Z"}`,
	})
	mappings := search.Do(t, "GET /containers-2026.01.02/_mapping/field/@timestamp,namespace", "")
	binary.WantText(t, string(mappings), `"@timestamp":{"type":"date"}`, `"namespace":{"type":"keyword"`)
}
