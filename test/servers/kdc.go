package servers

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	kdcRealm = "SLUICE.TEST"

	// The arguments are the realm and the address. A limit of 1 keeps clients on TCP.
	krb5ConfFormat = `[libdefaults]
 default_realm = %[1]s
 dns_lookup_kdc = false
 dns_lookup_realm = false
 dns_canonicalize_hostname = false
 rdns = false
 udp_preference_limit = 1
[realms]
 %[1]s = {
  kdc = %[2]s
 }
`
	// The arguments are the realm, the address and the directory.
	kdcConfFormat = `[kdcdefaults]
 kdc_listen = %[2]s
 kdc_tcp_listen = %[2]s
[realms]
 %[1]s = {
  database_name = %[3]s/principals
  key_stash_file = %[3]s/stash
  supported_enctypes = aes256-cts-hmac-sha1-96:normal aes128-cts-hmac-sha1-96:normal
 }
[logging]
 default = STDERR
`
)

// KDCConfig describes a KDC. The zero value is one on a free port.
type KDCConfig struct {
	// Port is the one it listens on. Zero picks a free one.
	Port int
}

// KDC is MIT Kerberos' key distribution centre, with one realm and no principals.
// It needs krb5kdc, kdb5_util and kadmin.local on PATH.
type KDC struct {
	server
	Realm string
	// Conf is the path of a krb5.conf for its clients, which uses no DNS.
	// Java takes it as -Djava.security.krb5.conf.
	Conf string
}

// StartKDC returns a KDC that is ready for clients. Close it when done.
func StartKDC(ctx context.Context, config KDCConfig) (*KDC, error) {
	k := &KDC{Realm: kdcRealm}
	if err := k.launch(ctx, "kdc", func() error { return k.prepare(ctx, config) }); err != nil {
		return nil, err
	}
	return k, nil
}

// Keytab adds a principal, such as "alice" or "kafka/localhost", and returns the
// path of a keytab that holds its keys. Options go to kadmin's addprinc, as in
// "-maxlife", "10s".
func (k *KDC) Keytab(ctx context.Context, principal string, options ...string) (string, error) {
	if err := k.Admin(ctx, slices.Concat([]string{"addprinc", "-randkey"}, options, []string{principal})...); err != nil {
		return "", err
	}
	keytab := filepath.Join(k.dir, rand.Text()+".keytab")
	return keytab, k.Admin(ctx, "ktadd", "-k", keytab, principal)
}

// Admin runs one command of kadmin, such as "delprinc", "alice".
func (k *KDC) Admin(ctx context.Context, command ...string) error {
	return k.tool(ctx, "kadmin.local", append([]string{"-p", "admin"}, command...)...)
}

func (k *KDC) tool(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(cmd.Environ(), k.env()...)
	_, err := run(cmd)
	return err
}

func (k *KDC) env() []string {
	return []string{"KRB5_CONFIG=" + k.Conf, "KRB5_KDC_PROFILE=" + k.profile()}
}

func (k *KDC) profile() string { return filepath.Join(k.dir, "kdc.conf") }

func (k *KDC) prepare(ctx context.Context, config KDCConfig) error {
	ports := []int{config.Port}
	if err := assignPorts(ports); err != nil {
		return err
	}
	addr := loopback(ports[0])
	k.Conf = filepath.Join(k.dir, "krb5.conf")
	if err := os.WriteFile(k.Conf, fmt.Appendf(nil, krb5ConfFormat, k.Realm, addr), 0o644); err != nil {
		return err
	}
	if err := os.WriteFile(k.profile(), fmt.Appendf(nil, kdcConfFormat, k.Realm, addr, k.dir), 0o644); err != nil {
		return err
	}
	if err := k.tool(ctx, "kdb5_util", "create", "-s", "-P", rand.Text()); err != nil {
		return fmt.Errorf("create the realm: %w", err)
	}
	k.processes = []*process{{
		name:  "krb5kdc",
		args:  []string{"krb5kdc", "-n"},
		env:   k.env(),
		ports: ports,
		ready: logged("commencing operation"),
	}}
	return nil
}
