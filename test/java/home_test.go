//go:build integration

package java

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// root holds what the tests share.
var root string

func TestMain(m *testing.M) {
	var err error
	if root, err = os.MkdirTemp("", "sluice-java-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)
	binary.Main(m)
}

var installed = sync.OnceValue(func() error { return install(context.Background(), filepath.Join(root, "flume")) })

// flumeHome returns a folder like Flume's own, with the plugins of testdata and their libraries in plugins.d.
func flumeHome(t *testing.T) string {
	t.Helper()
	must(t, installed())
	return filepath.Join(root, "flume")
}

func install(ctx context.Context, home string) error {
	jars, flumeErr := servers.FlumeClassPath(ctx, nil)
	libraries, librariesErr := servers.JSONLibraries(ctx)
	plugin := filepath.Join(home, "plugins.d", "example")
	classes := filepath.Join(home, "classes")
	sources, _ := filepath.Glob(binary.Checkout("test/java/testdata/example/*.java")) // the pattern is valid
	return errors.Join(flumeErr, librariesErr,
		os.MkdirAll(filepath.Join(plugin, "lib"), 0o755),
		os.Symlink(filepath.Dir(jars), filepath.Join(home, "lib")),
		os.Symlink(libraries, filepath.Join(plugin, "libext")),
		run("javac", append([]string{"-J-XX:TieredStopAtLevel=1", "--release", "8", "-proc:none", "-cp", jars + ":" + libraries + "/*", "-d", classes}, sources...)...),
		run("jar", "cf", filepath.Join(plugin, "lib", "example.jar"), "-C", classes, "."))
}

func run(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// java8 returns the folder of the JDK 8 that test/tools.sh installs.
func java8(t *testing.T) string {
	cache, err := os.UserCacheDir()
	must(t, err)
	return filepath.Join(cache, "sluice", "java8")
}

var jvmStart = regexp.MustCompile(`started a JVM.* pid=(\d+)`)

// jvms returns the process ids of the JVMs that a log tells of.
func jvms(log string) (pids []int) {
	for _, match := range jvmStart.FindAllStringSubmatch(log, -1) {
		pid, _ := strconv.Atoi(match[1]) // it is digits
		pids = append(pids, pid)
	}
	return pids
}

// signalJVM signals the latest JVM of a log, and returns its id.
func signalJVM(t *testing.T, log string, signal syscall.Signal) int {
	t.Helper()
	pids := jvms(log)
	if pids == nil {
		t.Fatalf("no JVM has started:\n%s", log)
	}
	must(t, syscall.Kill(pids[len(pids)-1], signal))
	return pids[len(pids)-1]
}

// awaitGone waits until a process has ended. An orphan may stay a zombie, if nothing in a container reaps it.
func awaitGone(t *testing.T, pid int) {
	t.Helper()
	agenttest.Eventually(t, "the JVM has gone", func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output() // it fails if there is none
		return len(state) == 0 || strings.Contains(string(state), "Z")
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
