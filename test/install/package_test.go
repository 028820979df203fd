//go:build integration

package install

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestPackages(t *testing.T) {
	dir := clone(t) // so that the checkout's dist is left alone
	run(t, dir, "packaging/build", "--host")
	dist := filepath.Join(dir, "dist")
	run(t, dist, "sha256sum", "--check", "SHA256SUMS")
	debs, _ := filepath.Glob(filepath.Join(dist, "*.deb")) // the pattern is valid
	if len(debs) != 1 {
		t.Fatalf("want one .deb, got %q", debs)
	}
	// A tag such as v1.0.0-rc1 is 1.0.0~rc1 to dpkg.
	version := strings.Replace(strings.TrimSpace(run(t, dist, "dpkg-deb", "--field", debs[0], "Version")), "~", "-", 1)

	t.Run("tarball", func(t *testing.T) {
		into := publicDir(t)
		name := "sluice_" + version + "_linux_" + runtime.GOARCH
		run(t, into, "tar", "-xf", filepath.Join(dist, name+".tar.gz"))
		binary.WantText(t, binary.Shell{Dir: into}.Read(t, name+"/LICENSE"), "Apache License")
		binary.WantText(t, tryAsNewcomer(t, filepath.Join(into, name, "sluice")), "sluice "+version+" ")
		wantBridge(t, filepath.Join(into, name))
		link := filepath.Join(publicDir(t), "sluice")
		must(t, os.Symlink(filepath.Join(into, name, "sluice"), link))
		tryAScript(t, link)
	})
	t.Run("deb", func(t *testing.T) { testDeb(t, debs[0], version) })
}

func wantBridge(t *testing.T, dir string) {
	t.Helper()
	jars, _ := filepath.Glob(filepath.Join(dir, "*.jar")) // the pattern is valid
	if len(jars) != 1 || !strings.Contains(binary.Shell{Dir: dir}.Read(t, jars[0]), "sluice/Bridge.class") {
		t.Errorf("want the Java bridge in %s, got %q", dir, jars)
	}
}

func testDeb(t *testing.T, deb, version string) {
	root := binary.Shell{Dir: publicDir(t)}
	for _, empty := range []string{"etc/passwd", "etc/group", "var/lib/dpkg/status"} {
		root.Append(t, empty, "")
	}
	// dpkg and the package's scripts change only that directory, and leave systemd alone.
	dpkg := func(args ...string) {
		run(t, root.Dir, append([]string{"dpkg", "--root", root.Dir, "--log", os.DevNull, "--force-script-chrootless,not-root,depends"}, args...)...)
	}
	dpkg("--install", deb)
	program := filepath.Join(root.Dir, "usr/bin/sluice")
	binary.WantText(t, tryAsNewcomer(t, program), "sluice "+version+" ")
	tryAScript(t, program)
	wantBridge(t, filepath.Join(root.Dir, "usr/share/sluice"))
	checkStatic(t, program)
	checkUnit(t, root)
	binary.WantText(t, run(t, root.Dir, program, "check", "etc/sluice/agent.toml"), "exactly once")

	root.Append(t, "etc/sluice/agent.toml", "# mine\n")
	root.Append(t, "var/lib/sluice/data/queued", "an event")
	dpkg("--install", deb)
	binary.WantText(t, root.Read(t, "etc/sluice/agent.toml"), "# mine")
	if users := root.Read(t, "etc/passwd"); !regexp.MustCompile(`^sluice:.*:/var/lib/sluice:/usr/sbin/nologin\n$`).MatchString(users) {
		t.Errorf("want the one user sluice, got %q", users)
	}

	dpkg("--purge", "sluice")
	binary.WantText(t, root.Read(t, "var/lib/sluice/data/queued"), "an event")
	for _, path := range []string{"usr/bin/sluice", "usr/share/sluice", "etc/sluice"} {
		if _, err := os.Stat(filepath.Join(root.Dir, path)); err == nil {
			t.Errorf("a purge left %s", path)
		}
	}
}

func checkStatic(t *testing.T, program string) {
	file, err := elf.Open(program)
	must(t, err)
	defer file.Close()
	if libraries, err := file.ImportedLibraries(); len(libraries) > 0 || err != nil {
		t.Errorf("the binary needs %q (%v)", libraries, err)
	}
}

// checkUnit has systemd read the unit. That needs no running systemd.
func checkUnit(t *testing.T, root binary.Shell) {
	const path = "usr/lib/systemd/system/sluice.service"
	run(t, root.Dir, "systemd-analyze", "security", "--offline=true", "--threshold=20", "./"+path) // 2.0, of 10 for the most exposed

	// verify looks for the unit's programs and the targets that it comes after.
	root.Append(t, "usr/lib/systemd/system/sysinit.target", "[Unit]\n")
	must(t, os.Mkdir(filepath.Join(root.Dir, "bin"), 0o755))
	must(t, os.WriteFile(filepath.Join(root.Dir, "bin/kill"), nil, 0o755))
	verify := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--root", root.Dir, filepath.Join(root.Dir, path))
	if complaints, err := verify.CombinedOutput(); len(complaints) > 0 || err != nil {
		t.Errorf("systemd-analyze verify: %v\n%s", err, complaints)
	}
}
