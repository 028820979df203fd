// Package layout_test checks the rules of docs/architecture.md, and the links between pages.
package layout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/sluice-stream/sluice/"

func run(t *testing.T, command ...string) string {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = "../.."
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return string(output)
}

func mayImport(from, to string) bool {
	top, rest, _ := strings.Cut(from, "/")
	connector, _, _ := strings.Cut(rest, "/")
	to, ours := strings.CutPrefix(to, module)
	within := func(dir string) bool { return to == dir || strings.HasPrefix(to, dir+"/") }
	switch {
	case !ours:
		return top == "runtime" || top == "test" || !within("github.com/tetratelabs/wazero")
	case top == "connectors" && within("test"): // a package of helpers for tests may start servers
		return strings.HasSuffix(from, "test")
	case top == "connectors":
		return within("pipeline") || within("connectors/internal") || within("connectors/"+connector)
	case top == "pipeline", top == "runtime", top == "filters":
		return within(top) || within("pipeline") && !strings.HasPrefix(from, "filters/sdk")
	}
	return top == "test" || !within("test")
}

func TestImportsPointInward(t *testing.T) {
	if mayImport("connectors/file", module+"connectors/kafka") || mayImport("pipeline/agent", module+"runtime") {
		t.Fatal("the rules allow anything")
	}
	for line := range strings.Lines(run(t, "go", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		for _, to := range paths[1:] {
			if from := strings.TrimPrefix(paths[0], module); !mayImport(from, to) {
				t.Errorf("%s imports %s", from, to)
			}
		}
	}
}

// Go lets any program import a package outside internal, so a helper stands there only if another folder's tests need it.
func TestHelpersForTestsAreInternal(t *testing.T) {
	list := func(format string, packages ...string) []string {
		return strings.Fields(run(t, append([]string{"go", "list", "-e", "-tags", "integration", "-f", format}, packages...)...))
	}
	needed := list(`{{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`,
		"./cmd/...", "./connectors/...", "./filters/...", "./pipeline/...", "./runtime/...")
	// A package that is only tests has no source but a doc.go, which imports nothing.
	for _, helper := range list(`{{if and .Imports (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./test/...") {
		if !strings.Contains(helper, "/internal/") && !slices.Contains(needed, helper) {
			t.Errorf("only test uses %s; move it to test/internal", helper)
		}
	}
}

func TestLinksBetweenPagesLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#\s]+)(#[^)]*)?\)`)
	for _, pattern := range []string{"*.md", "docs/*.md", "*/*/README.md", "*/*/*/README.md"} {
		pages, _ := filepath.Glob("../../" + pattern) // the patterns are valid
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range link.FindAllStringSubmatch(string(text), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
					t.Errorf("%s links to %s", page, match[1])
				}
			}
		}
	}
}
