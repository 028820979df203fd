//go:build integration

package servers

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestKDCGivesTicketsToItsPrincipalsOnly(t *testing.T) {
	k := ForTest(t, StartKDC, KDCConfig{})
	keytab, err := k.Keytab(t.Context(), "web/localhost", "-maxlife", "10s")
	must(t, err)
	kinit := func() error {
		cmd := exec.CommandContext(t.Context(), "kinit", "-c", filepath.Join(t.TempDir(), "tickets"), "-k", "-t", keytab, "web/localhost")
		cmd.Env = append(cmd.Environ(), "KRB5_CONFIG="+k.Conf)
		_, err := run(cmd)
		return err
	}
	must(t, kinit())
	restart(t, &k.server, k.Stop)
	must(t, kinit())
	must(t, k.Admin(t.Context(), "delprinc", "web/localhost"))
	if kinit() == nil {
		t.Error("a deleted principal got a ticket")
	}
}
