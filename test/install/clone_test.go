//go:build integration

package install

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestGoInstallFromAClone(t *testing.T) {
	dir := clone(t)
	bin := publicDir(t)
	// With the packages' flags, the two builds share their compiled code.
	run(t, dir, "env", "GOBIN="+bin, "CGO_ENABLED=0", "go", "install", "-trimpath", "-buildvcs=true", "./cmd/sluice")
	version := tryAsNewcomer(t, filepath.Join(bin, "sluice"))
	if tag := strings.TrimSpace(run(t, dir, "git", "tag", "--points-at", "HEAD", "v*")); tag != "" {
		binary.WantText(t, version, tag)
	} else {
		binary.WantText(t, version, run(t, dir, "git", "rev-parse", "HEAD")[:12])
	}
}
