package tlsconfig

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/sluice-stream/sluice/pipeline"
)

// Passwords open the files that are Java key stores, in JKS or PKCS #12, rather than PEM.
type Passwords struct {
	StorePassword pipeline.Secret `toml:"store_password"`
	// KeyPassword is that of the key within a JKS file, if it has its own.
	KeyPassword pipeline.Secret `toml:"key_password"`
	CAPassword  pipeline.Secret `toml:"ca_password"`
}

// A converter turns a key store into PEM, and leaves any other file as it is.
type converter func(file []byte) ([]byte, error)

var (
	jksMagic = []byte{0xFE, 0xED, 0xFE, 0xED}
	// pkcs12Magic is its version, 3, which follows the two to five bytes that open its outer sequence.
	pkcs12Magic = []byte{0x02, 0x01, 0x03, 0x30}
)

func isPKCS12(file []byte) bool { return bytes.Contains(file[:min(len(file), 9)], pkcs12Magic) }

// identityPEM gives a store's first private key, and its chain.
func (p Passwords) identityPEM(file []byte) ([]byte, error) {
	switch {
	case isPKCS12(file):
		key, leaf, chain, err := pkcs12.DecodeChain(file, string(p.StorePassword))
		if err != nil {
			return nil, fmt.Errorf("%w; check tls.store_password", err)
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		return append(certificatesPEM(append([]*x509.Certificate{leaf}, chain...)), block("PRIVATE KEY", der)...), err
	case !bytes.HasPrefix(file, jksMagic):
		return file, nil
	}
	store, err := openJKS(file, p.StorePassword)
	if err != nil {
		return nil, fmt.Errorf("%w; check tls.store_password", err)
	}
	for _, alias := range store.Aliases() {
		if !store.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, []byte(cmp.Or(p.KeyPassword, p.StorePassword)))
		if err != nil {
			return nil, fmt.Errorf("%w; check tls.key_password", err)
		}
		text := block("PRIVATE KEY", entry.PrivateKey)
		for _, cert := range entry.CertificateChain {
			text = append(text, block("CERTIFICATE", cert.Content)...)
		}
		return text, nil
	}
	return nil, errors.New("it holds no private key")
}

// authoritiesPEM gives the certificates that Java would trust: the trusted ones, and that of each key.
func (p Passwords) authoritiesPEM(file []byte) (text []byte, _ error) {
	switch {
	case isPKCS12(file):
		certs, err := pkcs12.DecodeTrustStore(file, string(p.CAPassword))
		if err == nil {
			return certificatesPEM(certs), nil
		}
		if _, leaf, _, keyErr := pkcs12.DecodeChain(file, string(p.CAPassword)); keyErr == nil {
			return block("CERTIFICATE", leaf.Raw), nil
		}
		return nil, fmt.Errorf("%w; check tls.ca_password", err)
	case !bytes.HasPrefix(file, jksMagic):
		return file, nil
	}
	store, err := openJKS(file, p.CAPassword)
	if err != nil {
		return nil, fmt.Errorf("%w; check tls.ca_password", err)
	}
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			text = append(text, block("CERTIFICATE", entry.Certificate.Content)...)
		} else if chain, _ := store.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			text = append(text, block("CERTIFICATE", chain[0].Content)...)
		}
	}
	return text, nil
}

// openJKS checks the digest at the file's end first, because the library allocates whatever a damaged length asks for.
func openJKS(file []byte, password pipeline.Secret) (keystore.KeyStore, error) {
	store := keystore.New(keystore.WithOrderedAliases())
	content := file[:max(len(file)-sha1.Size, 0)]
	var signed []byte
	for _, b := range []byte(password) {
		signed = append(signed, 0, b)
	}
	signed = append(signed, "Mighty Aphrodite"...) // a constant of the JKS format
	signed = append(signed, content...)
	if digest := sha1.Sum(signed); !bytes.HasSuffix(file, digest[:]) {
		return store, errors.New("it is damaged, or the password is wrong")
	}
	return store, store.Load(bytes.NewReader(file), []byte(password))
}

func certificatesPEM(certs []*x509.Certificate) (text []byte) {
	for _, cert := range certs {
		text = append(text, block("CERTIFICATE", cert.Raw)...)
	}
	return text
}

func block(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
