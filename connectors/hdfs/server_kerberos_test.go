//go:build integration

package hdfs

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

func TestKerberos(t *testing.T) {
	t.Parallel()
	kdc := servers.ForTest(t, servers.StartKDC, servers.KDCConfig{})
	secured := servers.ForTest(t, servers.StartHDFS, servers.HDFSConfig{KDC: kdc})
	shell := func(t *testing.T, args ...string) string {
		out, err := secured.Shell(t.Context(), args...)
		must(t, err)
		return out
	}
	shell(t, "-chmod", "777", "/")

	t.Run("waits for the right keytab", func(t *testing.T) {
		right, err := kdc.Keytab(t.Context(), "sluice")
		must(t, err)
		wrong, err := kdc.Keytab(t.Context(), "other")
		must(t, err)
		keytab := filepath.Join(t.TempDir(), "keytab")
		must(t, os.Rename(wrong, keytab))
		r := startWith(t, fmt.Sprintf(`path = "/logs/%%{part}"
			hadoop_conf_dir = '%s'
			kerberos = { principal = "sluice", keytab = '%s', config = '%s' }`, secured.ConfDir, keytab, kdc.Conf))
		r.send(20_000)
		r.awaitComplaint("log in to Kerberos as sluice@" + kdc.Realm)
		must(t, os.Rename(right, keytab))
		r.awaitDelivery()
		r.deliver(10)
		must(t, r.Stop())

		got := strings.Split(strings.TrimSpace(shell(t, "-cat", "/logs/*/*.log")), "\n")
		slices.Sort(got)
		if !slices.Equal(got, r.sent) {
			t.Errorf("sent %d lines, and the files hold %d, or others", len(r.sent), len(got))
		}
		if owner := shell(t, "-stat", "%u", "/logs"); owner != "sluice\n" {
			t.Errorf("the owner is %q", owner)
		}
	})

	// The sink is used without an agent, which would hide a failure by opening another.
	t.Run("outlives its tickets", func(t *testing.T) {
		const life = 5 * time.Second
		keytab, err := kdc.Keytab(t.Context(), "brief", "-maxlife", life.String())
		must(t, err)
		s := newSink(t, "hdfs://"+strings.Replace(secured.Addrs[0], "127.0.0.1", "localhost", 1)+"/brief")
		s.Kerberos = &kerberos{
			Principal: "brief@" + kdc.Realm, Keytab: pipeline.Path(keytab), Config: pipeline.Path(kdc.Conf),
			NamenodePrincipal: "hdfs/_HOST", DataProtection: new("privacy"),
		}
		must(t, s.Open(t.Context(), pipeline.NewEnv("out", slog.New(slog.DiscardHandler))))
		defer s.Close()
		expiry := time.Now().Add(life + time.Second)
		ledger := new(agenttest.Ledger)
		must(t, s.Recover(t.Context(), ledger))

		// A connection needs a ticket only when it is made.
		must(t, secured.Kill())
		must(t, secured.Start(t.Context()))
		agenttest.Eventually(t, "a new connection after the expiry", func() bool {
			if !time.Now().After(expiry) {
				return false
			}
			_, err := s.cluster.MkdirAll(t.Context(), "/brief")
			return err == nil
		})
		must(t, s.Write(t.Context(), agenttest.Batch(agenttest.Lines("late")...)))
		must(t, s.Commit(t.Context(), ledger.Checkpoint(true)))
		if got := shell(t, "-cat", "/brief/*.log"); got != "late\n" {
			t.Errorf("the file holds %q", got)
		}
	})

	t.Run("says that it is needed", func(t *testing.T) {
		r := startWith(t, "path = 'hdfs://"+secured.Addrs[0]+"/plain'")
		r.awaitComplaint("add the table kerberos")
	})
}
