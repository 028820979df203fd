//go:build integration

package tlsconfig

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestStoresThatKeytoolMakes(t *testing.T) {
	for kind, keyPassword := range map[string]pipeline.Secret{"JKS": "for-key", "PKCS12": "for-store"} {
		dir := t.TempDir()
		for _, args := range []string{
			"-genkeypair -keystore own -storepass for-store -keyalg EC -dname CN=node -ext san=ip:127.0.0.1 -keypass " + string(keyPassword),
			"-exportcert -keystore own -storepass for-store -file cert",
			"-importcert -keystore trust -storepass for-trust -file cert -noprompt",
		} {
			keytool := exec.Command("keytool", strings.Fields(args+" -storetype "+kind)...)
			keytool.Dir = dir
			if output, err := keytool.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		}
		own := pipeline.Path(filepath.Join(dir, "own"))
		trust := pipeline.Path(filepath.Join(dir, "trust"))
		server, serverErr := (&Server{CertFile: own, KeyFile: own, Passwords: Passwords{StorePassword: "for-store", KeyPassword: keyPassword}}).Config()
		for file, password := range map[pipeline.Path]pipeline.Secret{trust: "for-trust", own: "for-store"} {
			client, clientErr := (&Client{CAFile: file, Passwords: Passwords{CAPassword: password}}).Config()
			if err := errors.Join(serverErr, clientErr); err != nil {
				t.Fatalf("%s: %v", kind, err)
			} else if err := connect(t, client, server); err != nil {
				t.Errorf("%s, trusting %s: %v", kind, file, err)
			}
		}

		cut := edited(t, own, func(file string) string { return file[:len(file)/2] })
		for want, c := range map[string]Client{
			"check tls.ca_password":    {CAFile: trust},
			"check tls.store_password": {CertFile: own, KeyFile: own, Passwords: Passwords{StorePassword: "wrong"}},
			"key store " + string(cut): {CertFile: cut, KeyFile: cut, Passwords: Passwords{StorePassword: "for-store"}},
		} {
			if _, err := c.Config(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", kind, err, want)
			}
		}
	}
}
