package soak

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

//go:embed agent.toml.tmpl
var configText string

var configTemplate = template.Must(template.New("").Funcs(template.FuncMap{"plus": func(a, b int) int { return a + b }}).
	Option("missingkey=zero").Parse(configText))

// settings fill agent.toml.tmpl.
type settings struct {
	Kafka, Elasticsearch, Namenode, HadoopConf string
	// Edits counts the edits of each part of the config.
	Edits map[string]int
}

// builds names the two modules that take turns as the filter.
var builds = [...]string{"a", "b"}

func (a *agent) path(name string) string { return filepath.Join(a.dir, name) }

// build makes the modules, and the binary unless there is one.
func (a *agent) build(ctx context.Context) (err error) {
	if a.program == "" {
		a.program = a.path("sluice")
		if err := goBuild(ctx, nil, "-o", a.program, "./cmd/sluice"); err != nil {
			return err
		}
	}
	if a.program, err = filepath.Abs(a.program); err != nil {
		return err
	}
	for _, name := range builds {
		err := goBuild(ctx, []string{"GOOS=wasip1", "GOARCH=wasm"},
			"-buildmode=c-shared", "-ldflags=-X main.build="+name, "-o", a.path(name+".wasm"), "./test/internal/soak/testdata/filter")
		if err != nil {
			return err
		}
	}
	return nil
}

func goBuild(ctx context.Context, env []string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", append([]string{"build"}, args...)...)
	cmd.Dir = binary.Checkout(".")
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// install writes the agent's files for a cluster, and starts it.
func (a *agent) install(ctx context.Context, c *cluster) error {
	a.settings = settings{c.kafka.Addr, c.search.URL, c.hdfs.Addrs[0], c.hdfs.ConfDir, map[string]int{}}
	if err := errors.Join(os.Mkdir(a.path("logs"), 0o700), a.writeModule(), a.writeConfig("")); err != nil {
		return err
	}
	return a.start(ctx)
}

// writeConfig writes the config that the settings give, and then extra.
func (a *agent) writeConfig(extra string) error {
	var text bytes.Buffer
	if err := configTemplate.Execute(&text, a.settings); err != nil {
		return err
	}
	return a.replace("agent.toml", append(text.Bytes(), extra...))
}

func (a *agent) writeModule() error {
	module, err := os.ReadFile(a.path(builds[a.swaps%len(builds)] + ".wasm"))
	if err != nil {
		return err
	}
	return a.replace("filter.wasm", module)
}

// replace works in one step, so that each change makes exactly one reload.
func (a *agent) replace(name string, content []byte) error {
	return errors.Join(os.WriteFile(a.path("next"), content, 0o600), os.Rename(a.path("next"), a.path(name)))
}

// stamp returns what the filter should be stamping lines with now.
func (a *agent) stamp() string {
	return fmt.Sprintf("%s-%d", builds[a.swaps%len(builds)], a.settings.Edits["filter"])
}
