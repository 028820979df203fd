// Package tlstest makes certificates for tests.
package tlstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// CA is a certificate authority whose files last as long as the test.
type CA struct {
	// File holds its certificate.
	File pipeline.Path

	t    testing.TB
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewCA returns a new authority.
func NewCA(t testing.TB) *CA {
	t.Helper()
	ca := &CA{t: t, cert: template("test authority"), key: newKey(t)}
	ca.cert.IsCA = true
	ca.cert.BasicConstraintsValid = true
	ca.cert.KeyUsage = x509.KeyUsageCertSign
	der := ca.sign(ca.cert, ca.key)
	var err error
	if ca.cert, err = x509.ParseCertificate(der); err != nil {
		t.Fatal(err)
	}
	ca.File = write(t, "CERTIFICATE", der)
	return ca
}

// Issue makes a certificate for a client or a server. It is valid for name, localhost and the loopback addresses.
func (ca *CA) Issue(name string) (certFile, keyFile pipeline.Path) {
	ca.t.Helper()
	cert := template(name)
	key := newKey(ca.t)
	cert.DNSNames = []string{name, "localhost"}
	cert.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}
	cert.KeyUsage = x509.KeyUsageDigitalSignature
	cert.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		ca.t.Fatal(err)
	}
	return write(ca.t, "CERTIFICATE", ca.sign(cert, key)), write(ca.t, "PRIVATE KEY", keyDER)
}

func (ca *CA) sign(cert *x509.Certificate, key *ecdsa.PrivateKey) []byte {
	der, err := x509.CreateCertificate(rand.Reader, cert, ca.cert, key.Public(), ca.key)
	if err != nil {
		ca.t.Fatal(err)
	}
	return der
}

func template(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().Add(24 * time.Hour),
	}
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func write(t testing.TB, kind string, der []byte) pipeline.Path {
	path := filepath.Join(t.TempDir(), "tls.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return pipeline.Path(path)
}
