package tlsconfig

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline"
)

// edited returns a changed copy of a file.
func edited(t *testing.T, path pipeline.Path, edit func(string) string) pipeline.Path {
	t.Helper()
	text, err := os.ReadFile(string(path))
	if err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(t.TempDir(), "edited.pem")
	if err := os.WriteFile(out, []byte(edit(string(text))), 0o600); err != nil {
		t.Fatal(err)
	}
	return pipeline.Path(out)
}

func connect(t *testing.T, client, server *tls.Config) error {
	t.Helper()
	web := httptest.NewUnstartedServer(http.NotFoundHandler())
	web.TLS = server
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.StartTLS()
	defer web.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, web.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := (&http.Transport{TLSClientConfig: client}).RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestHandshake(t *testing.T) {
	ca := tlstest.NewCA(t)
	other := tlstest.NewCA(t)
	cert, key := ca.Issue("node")
	strangerCert, strangerKey := other.Issue("stranger")
	notepad := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	for name, c := range map[string]struct {
		client   Client
		clientCA pipeline.Path
		ok       bool
	}{
		"trusted":           {Client{CAFile: ca.File}, "", true},
		"BOM and CRLF":      {Client{CAFile: edited(t, ca.File, notepad)}, "", true},
		"untrusted":         {Client{CAFile: other.File}, "", false},
		"unverified":        {Client{InsecureSkipVerify: true}, "", true},
		"right name":        {Client{CAFile: ca.File, ServerName: "node"}, "", true},
		"wrong name":        {Client{CAFile: ca.File, ServerName: "other"}, "", false},
		"mutual":            {Client{CAFile: ca.File, CertFile: cert, KeyFile: key}, ca.File, true},
		"mutual, anonymous": {Client{CAFile: ca.File}, ca.File, false},
		"mutual, stranger":  {Client{CAFile: ca.File, CertFile: strangerCert, KeyFile: strangerKey}, ca.File, false},
	} {
		client, clientErr := c.client.Config()
		server, serverErr := (&Server{CertFile: cert, KeyFile: key, ClientCAFile: c.clientCA}).Config()
		if err := errors.Join(clientErr, serverErr); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if err := connect(t, client, server); (err == nil) != c.ok {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAbsentTableMeansOff(t *testing.T) {
	client, clientErr := (*Client)(nil).Config()
	server, serverErr := (*Server)(nil).Config()
	if client != nil || server != nil || clientErr != nil || serverErr != nil {
		t.Error(client, clientErr, server, serverErr)
	}
}

func TestMistakes(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert, key := ca.Issue("a")
	_, otherKey := ca.Issue("b")
	locked := edited(t, key, strings.NewReplacer("PRIVATE", "ENCRYPTED PRIVATE").Replace)
	huge := edited(t, cert, func(s string) string { return s + strings.Repeat("\n", maxFileBytes) })
	for _, c := range []struct {
		table     interface{ Config() (*tls.Config, error) }
		key, says string
	}{
		{&Client{CAFile: ca.File + ".gone"}, "tls.ca_file", ".gone"},
		{&Client{CAFile: key}, "tls.ca_file", "no CERTIFICATE"},
		{&Client{CAFile: huge}, "tls.ca_file", "4 MiB"},
		{&Client{CAFile: edited(t, cert, func(s string) string { return s[:99] })}, "tls.ca_file", "damaged"},
		{&Client{CertFile: cert}, "tls.cert_file", "set key_file"},
		{&Client{KeyFile: key}, "tls.key_file", "set cert_file"},
		{&Client{CertFile: cert, KeyFile: cert}, "tls.key_file", "no PRIVATE KEY"},
		{&Client{CertFile: cert, KeyFile: otherKey}, "tls.key_file", "does not match"},
		{&Client{CertFile: cert, KeyFile: locked}, "tls.key_file", "passphrase"},
		{&Server{}, "tls.cert_file", "needs a certificate"},
		{&Server{CertFile: cert, KeyFile: key, ClientCAFile: key}, "tls.client_ca_file", "no CERTIFICATE"},
	} {
		_, err := c.table.Config()
		if mistake, ok := errors.AsType[*pipeline.KeyError](err); !ok || mistake.Key != c.key || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want key %s and %q", err, c.key, c.says)
		}
	}
}
