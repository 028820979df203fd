package servers

import (
	"testing"
	"time"
)

func TestServerDiesWithItsParent(t *testing.T) {
	port := newPort(t)
	// The listener is in a process group of its own, so Kill reaches only the launcher.
	launcher, err := launchStandIn(t.Context(), t, standIn("launcher", port))
	must(t, err)
	if checkFree(port) == nil {
		t.Fatal("the launcher's server is not listening")
	}
	must(t, launcher.Kill())
	for deadline := time.Now().Add(time.Minute); checkFree(port) != nil; time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatal("the server outlived its parent")
		}
	}
}
