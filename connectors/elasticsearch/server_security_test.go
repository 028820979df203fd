//go:build integration

package elasticsearch

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/test/servers"
)

const testPassword = "pass-7Qx2"

type asAdmin struct{ http.RoundTripper }

func (a asAdmin) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.SetBasicAuth("admin", testPassword)
	return a.RoundTripper.RoundTrip(r)
}

func startSecured(t *testing.T, version string) (server, *tlsconfig.Client) {
	ca := tlstest.NewCA(t)
	trust := &tlsconfig.Client{CAFile: ca.File}
	tls, err := trust.Config()
	must(t, err)
	client := &http.Client{Transport: asAdmin{&http.Transport{TLSClientConfig: tls}}}

	read := func(path pipeline.Path) []byte {
		content, err := os.ReadFile(string(path))
		must(t, err)
		return content
	}
	cert, key := ca.Issue("search")
	hash, err := bcrypt.GenerateFromPassword([]byte(testPassword), bcrypt.MinCost)
	must(t, err)
	return server{servers.ForTest(t, servers.StartElasticsearch, servers.ElasticsearchConfig{
		Version: version,
		Client:  client,
		Settings: map[string]string{
			"xpack.security.enabled":              "true",
			"xpack.security.http.ssl.enabled":     "true",
			"xpack.security.http.ssl.certificate": "cert.pem",
			"xpack.security.http.ssl.key":         "key.pem",
		},
		Files: map[string][]byte{
			"cert.pem":    read(cert),
			"key.pem":     read(key),
			"users":       []byte("admin:" + string(hash) + "\nsluice:" + string(hash) + "\n"),
			"users_roles": []byte("superuser:admin\nwriter:sluice\n"),
			"roles.yml":   []byte("writer:\n  indices: [{names: [open-*], privileges: [create_doc, auto_configure]}]\n"),
		},
	}), client}, trust
}

// The minimal distribution cannot issue API keys: it lacks an analyzer that their index needs.
func TestRealServerWithSecurity(t *testing.T) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			es, trust := startSecured(t, version)
			login := func(s *sink) {
				s.Username = "sluice"
				s.Password = testPassword
			}
			inURL := func(user string) func(*sink) {
				return func(s *sink) {
					s.URLs[0] = pipeline.Secret(strings.Replace(es.URL, "//", "//"+user+":"+testPassword+"@", 1))
				}
			}
			t.Run("a user who may only create", func(t *testing.T) {
				events := numbered(3)
				s := open(t, es.URL, "open-twice", login, func(s *sink) { s.TLS = trust })
				b := batchOf(events...)
				wantDelivered(t, attempt(t, s, b))
				wantDelivered(t, attempt(t, s, b))
				es.wantDocuments(t, "open-twice", bodies(events)...)
				if got := s.repeats.Load(); got != 3 {
					t.Errorf("counted %d repeats, want 3", got)
				}

				es.do(t, "PUT /open-alias-000001", `{"aliases":{"open-alias":{"is_write_index":true}}}`)
				es.do(t, "POST /open-alias/_rollover", "")
				wantDelivered(t, attempt(t, open(t, es.URL, "open-alias", login, func(s *sink) { s.TLS = trust }), b))
				es.wantDocuments(t, "open-alias", bodies(events)...)

				s = open(t, es.URL, "open-keyed", login, keyed, func(s *sink) { s.TLS = trust })
				wantPending(t, attempt(t, s, batchOf(arrived(1, "{}", "key", "a"))), 1, "changes_index")
			})
			for _, c := range []struct {
				index   string
				option  func(*sink)
				refusal string
			}{
				{"open-password", login, ""},
				{"open-url", inURL("sluice"), ""},
				{"open-anonymous", func(*sink) {}, "401"},
				{"open-wrong-password", func(s *sink) {
					s.Username = "sluice"
					s.Password = testPassword + "x"
				}, "401"},
				{"open-wrong-url", inURL("stranger"), "401"},
				{"open-wrong-key", func(s *sink) { s.APIKey = "id:" + testPassword }, "401"},
				{"open-untrusted", func(s *sink) { login(s); s.TLS = nil }, "certificate"},
				{"forbidden", login, "403"},
			} {
				t.Run(c.index, func(t *testing.T) {
					events := numbered(3)
					outcomes := attempt(t, open(t, es.URL, c.index, func(s *sink) { s.TLS = trust }, c.option), batchOf(events...))
					if c.refusal == "" {
						wantDelivered(t, outcomes)
						es.wantDocuments(t, c.index, bodies(events)...)
						return
					}
					fate := "retried"
					if c.index == "forbidden" {
						fate = "suspect after a wait"
					}
					wantFate(t, outcomes, 3, fate, c.refusal)
					if strings.Contains(outcomes.Error(), testPassword) {
						t.Errorf("the error shows the password: %s", outcomes.Error())
					}
				})
			}
		})
	}
}
