//go:build integration

package hdfs

import (
	"context"
	"fmt"
	"syscall"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

func TestNamenodesSwapRolesMidStream(t *testing.T) {
	r := start(t, "%{part}", "roll_count = 300")
	r.deliver(100)
	r.during(func() error { return shared.Failover(t.Context()) })
	r.deliver(100)
	r.finish()
}

func TestClusterRestartsMidStream(t *testing.T) {
	r := start(t, "%{part}", "")
	r.deliver(100)
	r.during(shared.Stop)
	r.send(100)
	r.awaitComplaint("connection refused")
	must(t, shared.Start(t.Context()))
	r.deliver(100)
	if found := r.finish(); len(found) < 10 {
		t.Errorf("want 5 recovered files and 5 new ones, got %d", len(found))
	}
}

// Every full pipeline has the dead datanode in it, and the namenode will not notice for ten minutes.
func TestDatanodeIsKilledMidStream(t *testing.T) {
	t.Cleanup(func() { must(t, shared.Start(context.Background())) })
	r := start(t, "%{part}", "")
	r.deliver(100)
	r.during(shared.KillDatanode)
	r.deliver(100)
	if r.Metric("out", "pipeline_retries") == 0 {
		t.Error("no pipeline met the dead datanode")
	}
	for _, f := range r.finish() {
		if got := status(t, f.Name).GetBlockReplication(); got != 3 {
			t.Errorf("%s asks for %d replicas", f.Name, got)
		}
	}
}

// freeze stops a process until the test ends, or until thaw is called.
func freeze(t *testing.T, pid int) (thaw func()) {
	must(t, servers.Freeze(pid))
	thaw = func() { must(t, syscall.Kill(pid, syscall.SIGCONT)) }
	t.Cleanup(thaw)
	return thaw
}

// Every full pipeline has the silent datanode in it.
func TestDeliveryGoesOnPastASilentDatanode(t *testing.T) {
	var r *rig
	// On a busy machine, a sink with so short a timeout may leave a slow datanode out from the start.
	agenttest.Eventually(t, "a full pipeline", func() bool {
		if r != nil {
			must(t, r.Stop())
			must(t, superuser(t).RemoveAll(r.dir))
		}
		r = start(t, "", "timeout = '5s'\nmax_backoff = '100ms'")
		r.deliver(100)
		return r.Metric("out", "pipeline_retries") == 0
	})
	thaw := freeze(t, shared.DatanodePID())
	r.send(100)
	agenttest.Eventually(t, "health to say so", func() bool { return r.Component("out").Health != nil })
	r.awaitDelivery()
	thaw()
	r.finish()
}

func TestDeliveryGoesOnWhenASilentNamenodeIsBack(t *testing.T) {
	r := start(t, "", "timeout = '5s'\nmax_backoff = '100ms'")
	r.deliver(100)
	thaw := freeze(t, shared.NamenodePID())
	r.send(100)
	agenttest.Eventually(t, "health to say so", func() bool { return r.Component("out").Health != nil })
	thaw()
	r.finish()
}

func status(t *testing.T, name string) *hdfs.FileStatus {
	info, err := superuser(t).Stat(name)
	must(t, err)
	return info.Sys().(*hdfs.FileStatus)
}

func TestEventsWaitOutSafeMode(t *testing.T) {
	r := start(t, "%{part}", "")
	r.deliver(3)
	must(t, shared.Admin(t.Context(), "-safemode", "enter"))
	r.send(100)
	r.awaitComplaint("safe mode")
	must(t, shared.Admin(t.Context(), "-safemode", "leave"))
	r.finish()
}

func TestEventsWaitForPermission(t *testing.T) {
	t.Parallel()
	r := start(t, "%{part}", "user = 'guest'")
	client := superuser(t)
	must(t, client.Mkdir(r.dir, 0o700))
	r.send(100)
	r.awaitComplaint("permission denied for user guest")
	must(t, client.Chown(r.dir, "guest", ""))
	if owner := status(t, r.finish()[0].Name).GetOwner(); owner != "guest" {
		t.Errorf("the owner is %s", owner)
	}
}

func TestNamenodeThatHangsIsPassedOver(t *testing.T) {
	t.Parallel()
	r := startWith(t, fmt.Sprintf("path = 'hdfs://%s,%s/%s'\nuser = '%s'\ntimeout = '9s'",
		silentServer(t).Addr(), shared.Addrs[shared.Active()], t.Name(), servers.HDFSUser))
	r.dir = "/" + t.Name()
	r.deliver(10)
	r.finish()
}
