package servers

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// The versions of Elasticsearch that Sluice is tested against.
const (
	Elasticsearch7 = "7.17.28"
	Elasticsearch8 = "8.17.0"
)

// ElasticsearchConfig describes a node. The zero value is version 8, without
// security, on a free port.
type ElasticsearchConfig struct {
	// Version is Elasticsearch7 or Elasticsearch8.
	Version string
	// Port is the HTTP port. Zero picks a free one.
	Port int
	// Settings add to and override elasticsearch.yml.
	Settings map[string]string
	// Files are written by name to the node's config directory, the only place
	// from which it reads certificates and users.
	Files map[string][]byte
	// Client makes this package's requests. Set it if the node demands TLS
	// or credentials.
	Client *http.Client
}

// Elasticsearch is a cluster of one node, from Elastic's minimal distribution.
// That has no ingest processors, and version 8 answers "GET /" with 405.
type Elasticsearch struct {
	server
	// URL is the node's address, with no trailing slash.
	URL string

	client *http.Client
}

// StartElasticsearch returns a node that is ready for clients. Close it when done.
func StartElasticsearch(ctx context.Context, config ElasticsearchConfig) (*Elasticsearch, error) {
	version := cmp.Or(config.Version, Elasticsearch8)
	name := "elasticsearch-" + version
	cached, err := fetch(ctx, name, artifact{"org.elasticsearch.distribution.integ-test-zip", "elasticsearch", version, "zip", ""})
	if err != nil {
		return nil, err
	}
	e := &Elasticsearch{client: cmp.Or(config.Client, http.DefaultClient)}
	err = e.launch(ctx, "elasticsearch", func() error {
		// Each node gets a copy: it writes there, and may run as a user who cannot read our cache.
		if err := unzip(filepath.Join(cached, name+".zip"), e.dir); err != nil {
			return err
		}
		return e.prepare(ctx, filepath.Join(e.dir, name), config)
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Elasticsearch) prepare(ctx context.Context, home string, config ElasticsearchConfig) error {
	ports := []int{config.Port, 0}
	if err := assignPorts(ports); err != nil {
		return err
	}
	e.URL = "http://" + loopback(ports[0])
	if config.Settings["xpack.security.http.ssl.enabled"] == "true" {
		e.URL = "https://" + loopback(ports[0])
	}
	if err := configureElasticsearch(filepath.Join(home, "config"), ports[0], ports[1], config); err != nil {
		return err
	}
	jdk, err := javaHome(ctx)
	if err != nil {
		return err
	}
	user, err := Disown(e.dir)
	if err != nil {
		return err
	}
	e.processes = []*process{{
		name: "elasticsearch",
		args: []string{filepath.Join(home, "bin", "elasticsearch")},
		env: []string{
			"ES_JAVA_HOME=" + jdk,
			"ES_JAVA_OPTS=-Xms1g -Xmx1g -XX:-AlwaysPreTouch",
			"ES_PATH_CONF=" + filepath.Join(home, "config"),
			"ES_TMPDIR=" + e.dir,
			"CLI_JAVA_OPTS=" + strings.Join(QuickStart, " "),
		},
		user:  user,
		ports: ports,
		// Yellow means that every index can be read and written.
		ready: answers(e.client, e.URL+"/_cluster/health?wait_for_status=yellow&timeout=1s"),
	}}
	return nil
}

func configureElasticsearch(dir string, httpPort, transportPort int, config ElasticsearchConfig) error {
	settings := map[string]string{
		"network.host":           "127.0.0.1",
		"http.port":              fmt.Sprint(httpPort),
		"transport.port":         fmt.Sprint(transportPort),
		"discovery.type":         "single-node",
		"xpack.security.enabled": "false",
		// Neither a nearly full disk nor uncollected garbage should refuse a test's writes.
		"cluster.routing.allocation.disk.threshold_enabled": "false",
		"indices.breaker.total.use_real_memory":             "false",
	}
	maps.Copy(settings, config.Settings)
	yaml, err := json.Marshal(settings) // JSON is YAML
	if err != nil {
		return err
	}
	files := map[string][]byte{
		"elasticsearch.yml": yaml,
		"jvm.options":       []byte(strings.Join(QuickStart, "\n") + "\n-Djava.io.tmpdir=${ES_TMPDIR}\n"),
	}
	maps.Copy(files, config.Files)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// answers is the probe for a process that is ready when url answers 200.
func answers(client *http.Client, url string) probe {
	return func(ctx context.Context, _ string) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		req.Close = true // an idle connection would fail a test's check for leaked goroutines
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", url, resp.Status)
		}
		return nil
	}
}

func unzip(file, dir string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	return os.CopyFS(dir, archive)
}
