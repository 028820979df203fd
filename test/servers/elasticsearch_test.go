//go:build integration

package servers

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestElasticsearchKeepsDocumentsAcrossRestarts(t *testing.T) {
	plain := ElasticsearchConfig{Version: Elasticsearch7, Client: http.DefaultClient}
	for _, config := range []ElasticsearchConfig{plain, withTLS(t, Elasticsearch8)} {
		t.Run(config.Version, func(t *testing.T) {
			search := ForTest(t, StartElasticsearch, config)
			expect := func(method, path, body, want string) {
				t.Helper()
				if got := string(search.Do(t, method+" "+path, body)); !strings.Contains(got, want) {
					t.Fatalf("%s %s: got %s, want %s in it", method, path, got, want)
				}
			}
			expect("GET", "/_cat/nodes?h=version", "", config.Version)
			expect("PUT", "/logs/_doc/1", `{"line":"one"}`, `"result":"created"`)

			restart(t, &search.server, search.Kill)
			expect("GET", "/logs/_source/1", "", `{"line":"one"}`)

			must(t, search.Stop())
			if log := search.processes[0].output(); !strings.Contains(log, "] closed") {
				t.Errorf("the node did not shut down cleanly:\n%s", tail(log))
			}
		})
	}
}

// withTLS describes a node that uses httptest's certificate and lets anyone in.
func withTLS(t *testing.T, version string) ElasticsearchConfig {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	return ElasticsearchConfig{
		Version: version,
		Settings: map[string]string{
			"xpack.security.enabled":               "true",
			"xpack.security.authc.anonymous.roles": "superuser",
			"xpack.security.http.ssl.enabled":      "true",
			"xpack.security.http.ssl.certificate":  "cert.pem",
			"xpack.security.http.ssl.key":          "key.pem",
		},
		Files: map[string][]byte{
			"cert.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
			"key.pem":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		},
		Client: donor.Client(),
	}
}
