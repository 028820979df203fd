package translate

import (
	"os"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
)

// serverTLS reports whether the switch at key is on.
func (s *scope) serverTLS(key string) bool {
	store := s.text("keystore", s.System["javax.net.ssl.keyStore"])
	s.tunes("keystore-password", "keystorePassword", "keystore-type")
	for _, limit := range []string{"include-protocols", "exclude-protocols", "excludeProtocols", "include-cipher-suites", "exclude-cipher-suites"} {
		s.lacks(limit, "TLS is 1.2 or later, with Go's cipher suites")
	}
	if !s.boolean(key, false) {
		return false
	}
	if store == "" {
		s.fault(key, "keystore is not set")
		return true
	}
	pem := s.pemFor("keystore", store)
	s.Set("tls", map[string]any{"cert_file": pem, "key_file": pem})
	return true
}

// clientTLS is for the Avro and Thrift sinks.
func (s *scope) clientTLS() bool {
	store, trustAll := s.text("truststore", s.System["javax.net.ssl.trustStore"]), s.boolean("trust-all-certs", false)
	s.tunes("truststore-password", "truststore-type", "exclude-protocols")
	switch {
	case !s.boolean("ssl", false):
		return false
	case trustAll:
		s.Set("tls", map[string]any{"insecure_skip_verify": true})
		return true
	case store != "":
		s.Set("tls", map[string]any{"ca_file": s.pemFor("truststore", store)})
	default:
		s.Set("tls", map[string]any{})
	}
	s.warn("ssl", "unlike Flume, Sluice checks that the server's certificate names %q", s.text("hostname", ""))
	return true
}

// pemFor returns the PEM file that stands for a Java key store. It lies beside the store, so that Flume can still
// run the same config.
func (s *scope) pemFor(key, store string) string {
	if store = s.absolute(store); strings.HasSuffix(store, ".pem") {
		return store
	}
	if _, err := os.Stat(store + ".pem"); err != nil {
		s.refuse(key, `Java's key stores are not supported. Write its content as PEM beside it, and Sluice reads that:
    keytool -importkeystore -srckeystore %s -destkeystore %s -deststoretype PKCS12
    (umask 077; openssl pkcs12 -in %[2]s -nodes -out %[3]s)`, cli.ShellWord(store), cli.ShellWord(store+".p12"), cli.ShellWord(store+".pem"))
	}
	return store + ".pem"
}
