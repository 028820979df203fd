// Package tlsconfig is the "tls" table that connectors share. A component declares a pointer field with the tag
// `toml:"tls"`, which stays nil when TLS is off, and calls Config from its Check.
package tlsconfig

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"os"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// maxFileBytes is several times the size of a system's whole bundle of authorities.
const maxFileBytes = 4 << 20

// Client configures connections to a server. The zero value trusts the system's authorities.
type Client struct {
	CAFile             pipeline.Path `toml:"ca_file" watch:"true"`
	CertFile           pipeline.Path `toml:"cert_file" watch:"true"`
	KeyFile            pipeline.Path `toml:"key_file" watch:"true"`
	ServerName         string        `toml:"server_name"`
	InsecureSkipVerify bool          `toml:"insecure_skip_verify"`
	Passwords
}

// Config reads the files. It returns nil if c is nil. Its errors are [pipeline.KeyError]s, joined.
func (c *Client) Config() (*tls.Config, error) {
	if c == nil {
		return nil, nil
	}
	roots, rootsErr := c.authorities("tls.ca_file", c.CAFile)
	own, ownErr := c.identity(c.CertFile, c.KeyFile)
	if err := errors.Join(rootsErr, ownErr); err != nil {
		return nil, err
	}
	return &tls.Config{
		RootCAs:            roots,
		Certificates:       own,
		ServerName:         c.ServerName,
		InsecureSkipVerify: c.InsecureSkipVerify,
	}, nil
}

// Server configures a listener. With ClientCAFile, each client must show a certificate that it signed.
type Server struct {
	CertFile     pipeline.Path `toml:"cert_file,required" watch:"true"`
	KeyFile      pipeline.Path `toml:"key_file,required" watch:"true"`
	ClientCAFile pipeline.Path `toml:"client_ca_file" watch:"true"`
	Passwords
}

// Config reads the files. It returns nil if s is nil. Its errors are [pipeline.KeyError]s, joined.
func (s *Server) Config() (*tls.Config, error) {
	if s == nil {
		return nil, nil
	}
	own, ownErr := s.identity(s.CertFile, s.KeyFile)
	if own == nil && ownErr == nil {
		ownErr = pipeline.KeyErrorf("tls.cert_file", "a server needs a certificate; set cert_file and key_file")
	}
	clients, clientsErr := s.authorities("tls.client_ca_file", s.ClientCAFile)
	if err := errors.Join(ownErr, clientsErr); err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: own, ClientCAs: clients}
	if clients != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return config, nil
}

func (p Passwords) authorities(key string, path pipeline.Path) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := readPEM(key, path, "CERTIFICATE", p.authoritiesPEM)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, pipeline.KeyErrorf(key, "the certificates in %s are damaged", path)
	}
	return pool, nil
}

func (p Passwords) identity(certFile, keyFile pipeline.Path) ([]tls.Certificate, error) {
	switch {
	case certFile == "" && keyFile == "":
		return nil, nil
	case keyFile == "":
		return nil, pipeline.KeyErrorf("tls.cert_file", "a certificate needs its private key; set key_file too")
	case certFile == "":
		return nil, pipeline.KeyErrorf("tls.key_file", "a private key needs its certificate; set cert_file too")
	}
	cert, certErr := readPEM("tls.cert_file", certFile, "CERTIFICATE", p.identityPEM)
	if certErr != nil && keyFile == certFile {
		return nil, certErr
	}
	key, keyErr := readPEM("tls.key_file", keyFile, "PRIVATE KEY", p.identityPEM)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, err
	}
	if bytes.Contains(key, []byte("ENCRYPTED PRIVATE KEY-----")) || bytes.Contains(key, []byte("Proc-Type: 4,ENCRYPTED")) {
		return nil, pipeline.KeyErrorf("tls.key_file", "%s has a passphrase; remove it with `openssl pkey`", keyFile)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, pipeline.KeyErrorf("tls.key_file", "cannot use %s with %s: %w", keyFile, certFile, err)
	}
	return []tls.Certificate{pair}, nil
}

// readPEM reads a file that must hold a block of the given kind.
func readPEM(key string, path pipeline.Path, kind string, convert converter) ([]byte, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return nil, &pipeline.KeyError{Key: key, Err: err}
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, &pipeline.KeyError{Key: key, Err: err}
	case len(text) > maxFileBytes:
		return nil, pipeline.KeyErrorf(key, "%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	switch text, err = convert(text); {
	case err != nil:
		return nil, pipeline.KeyErrorf(key, "cannot read the key store %s: %w", path, err)
	case !bytes.Contains(text, []byte(kind+"-----")):
		return nil, pipeline.KeyErrorf(key, "%s holds no %s in PEM, JKS or PKCS #12 form; convert a DER file first", path, kind)
	}
	return format.TrimBOM(text), nil
}
