//go:build integration

package avro

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/relay/relaytest"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
)

func TestThroughFlume(t *testing.T) {
	ca := tlstest.NewCA(t)
	keystore := filepath.Join(t.TempDir(), "flume.p12")
	cert, key := ca.Issue("agent")
	export := exec.Command("openssl", "pkcs12", "-export", "-in", string(cert), "-inkey", string(key), "-out", keystore, "-passout", "pass:unused")
	if output, err := export.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	secure := relaytest.Mode{
		Source: fmt.Sprintf("tls = { cert_file = %q, key_file = %q }", cert, key), Sink: fmt.Sprintf("tls.ca_file = %q", ca.File),
		FlumeSource: []string{"ssl=true", "keystore=" + keystore, "keystore-password=unused", "keystore-type=PKCS12"},
		FlumeSink:   []string{"ssl=true", "trust-all-certs=true"},
	}
	compressed := func(m relaytest.Mode, how string) relaytest.Mode {
		key := fmt.Sprintf("\ncompression = %q", how)
		property := []string{"compression-type=deflate"}
		return relaytest.Mode{
			Source: m.Source + key, Sink: m.Sink + key,
			FlumeSource: slices.Concat(m.FlumeSource, property), FlumeSink: slices.Concat(m.FlumeSink, property),
		}
	}
	rpc.ThroughFlume(t, relaytest.Mode{}, compressed(relaytest.Mode{}, "deflate"), secure, compressed(secure, "deflate_outside_tls"))
}
