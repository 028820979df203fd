package binary

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Checkout returns the absolute path of something in the repository.
func Checkout(path string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..", "..", path)
}

// Path returns where the binary is, alone in its directory. It has the race detector if the test has. SLUICE_BINARY
// names another one to test instead, such as an earlier release.
func Path(t testing.TB) string {
	t.Helper()
	if other := os.Getenv("SLUICE_BINARY"); other != "" {
		return other
	}
	path, err := install()
	if err != nil {
		t.Fatalf("install sluice: %v", err)
	}
	return path
}

// install builds the binary for the first package of a run. For the others, go install finds it up to date.
var install = sync.OnceValues(func() (string, error) {
	name := "bin"
	if Race() {
		name = "race-bin"
	}
	dir, lock, err := lockDir(name)
	if err != nil {
		return "", err
	}
	defer lock.Unlock()
	build := exec.Command("go", "install", fmt.Sprint("-race=", Race()), "./cmd/sluice")
	build.Dir = Checkout(".")
	build.Env = append(os.Environ(), "GOBIN="+dir)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return filepath.Join(dir, "sluice"), nil
})

// Race reports whether the test, and so the binary, has the race detector.
var Race = sync.OnceValue(func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
})

// FixedDir is like t.TempDir, but a name has the same path in every run. Go's cache knows source code by its path, so
// what is built there need not be compiled again.
func FixedDir(t testing.TB, name string) string {
	t.Helper()
	dir, lock, err := lockDir(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
		_ = lock.Unlock() // at worst it is held until the process ends
	})
	if err := os.RemoveAll(dir); err != nil { // a run that was killed leaves its files
		t.Fatal(err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

// lockDir returns a path in this checkout's part of the user's cache, once no other process holds its lock.
func lockDir(name string) (string, *flock.Flock, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	parent := filepath.Join(cache, "sluice", "checkouts", fmt.Sprintf("%.6x", sha256.Sum256([]byte(Checkout(".")))))
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", nil, err
	}
	dir := filepath.Join(parent, name)
	lock := flock.New(dir + ".lock")
	return dir, lock, lock.Lock()
}
