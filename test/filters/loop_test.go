//go:build integration

package filters

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

var languages = []string{"rust", "go", "c", "assemblyscript", "javascript"}

func TestTheLoopInEachLanguage(t *testing.T) {
	const (
		lines = "INFO é\r\nDEBUG b\n\nWARN c"
		kept  = "INFO é\nWARN c\n"
	)
	for _, lang := range languages {
		t.Run(lang, func(t *testing.T) {
			user := emptyFolder(t)
			user.sluice(0, "", "filter", "new", "--lang", lang, "my filter")
			user.sluice(0, "", "filter", "build", "my filter")
			report, log := user.sluice(0, "", "filter", "test", "my filter")
			user.contains(report, "2 cases passed")
			if log != "" {
				t.Errorf("a test straight after a build printed:\n%s", log)
			}
			for _, args := range [][]string{{"filter", "run", "my filter/filter.wasm"}, {"run", "my filter/agent.toml", "--drain"}} {
				if got, _ := user.sluice(0, lines, args...); got != kept {
					t.Errorf("%v printed %q", args, got)
				}
			}
			report, _ = user.sluice(0, "", "filter", "bench", "my filter", "--time", "1ms")
			user.contains(report, " ns/event\n")
		})
	}
}

func TestACFilterCanBeCPlusPlus(t *testing.T) {
	user := emptyFolder(t)
	user.sluice(0, "", "filter", "new", "--lang", "c", ".")
	user.write("filter.cpp", user.read("filter.c")+"template <class T> struct only_in_cpp {};\n")
	if err := os.Remove(filepath.Join(user.dir, "filter.c")); err != nil {
		t.Fatal(err)
	}
	report, _ := user.sluice(0, "", "filter", "test")
	user.contains(report, "2 cases passed")
}

func TestAMissingToolchainIsNamed(t *testing.T) {
	for _, lang := range languages {
		user := emptyFolder(t)
		user.env = []string{"PATH=" + filepath.Dir(binary.Path(t)), "XDG_CACHE_HOME=" + t.TempDir()}
		user.sluice(0, "", "filter", "new", "--lang", lang, ".")
		_, log := user.sluice(1, "", "filter", "build")
		user.contains(log, "which is not on PATH; install ")
	}
}

func TestAMissingRustTargetIsNamed(t *testing.T) {
	user := emptyFolder(t)
	tools := emptyFolder(t)
	for name, script := range map[string]string{"cargo": "exit 101", "rustc": "echo /no/such/target"} {
		if err := os.WriteFile(filepath.Join(tools.dir, name), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	user.env = []string{"PATH=" + tools.dir}
	user.sluice(0, "", "filter", "new", "--lang", "rust", ".")
	_, log := user.sluice(1, "", "filter", "build")
	user.contains(log, "rustup target add wasm32-wasip1")
}

func TestACompilerErrorIsShownAndStopsTheTest(t *testing.T) {
	user := emptyFolder(t)
	user.sluice(0, "", "filter", "new", "--lang", "go", ".")
	user.sluice(0, "", "filter", "build")
	user.write("main.go", user.read("main.go")+"var _ = misspelt\n")
	report, log := user.sluice(1, "", "filter", "test")
	user.contains(log, "undefined: misspelt")
	if report != "" {
		t.Errorf("the old module was tested:\n%s", report)
	}
}

// The Go SDK is compiled as part of this module, which hides any use of a later release than a project asks for.
func TestAGoProjectNeedsOnlyTheReleaseThatItNames(t *testing.T) {
	user := emptyFolder(t)
	user.sluice(0, "", "filter", "new", "--lang", "go", ".")
	vet := exec.CommandContext(t.Context(), "go", "vet", "-stdversion", "./...")
	vet.Dir = filepath.Join(user.dir, "sdk")
	vet.Env = append(vet.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := vet.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
