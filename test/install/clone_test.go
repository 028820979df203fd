//go:build integration

package install

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestGoInstallFromAClone(t *testing.T) {
	dir, bin := clone(t), publicDir(t)
	// With the packages' flags, the two builds share their compiled code.
	run(t, dir, "env", "GOBIN="+bin, "CGO_ENABLED=0", "go", "install", "-trimpath", "-buildvcs=true", "./cmd/sluice")
	version := tryAsNewcomer(t, filepath.Join(bin, "sluice"))
	if tag := strings.TrimSpace(run(t, dir, "git", "tag", "--points-at", "HEAD", "v*")); tag != "" {
		contains(t, version, tag)
	} else {
		contains(t, version, run(t, dir, "git", "rev-parse", "HEAD")[:12])
	}
}
