//go:build integration

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// reader follows one page, and types its blocks of commands into bash in turn. It starts in an empty directory,
// with sluice on PATH.
type reader struct {
	binary.Shell
	t    *testing.T
	page string
	// clone is a copy of the working tree. All readers share it, so that Go and Rust compile it once.
	clone string
	left  []block
	edits []string
}

// copyTree returns a git repository with the checkout's files as they are now, less those that git ignores.
func copyTree(t *testing.T) string {
	r := reader{t: t, Shell: binary.Shell{Dir: binary.FixedDir(t, "manual"), Env: []string{"FROM=" + binary.Checkout(".")}}}
	r.sh(`(cd "$FROM" && git ls-files -zco --exclude-standard | tar --create --null --ignore-failed-read --files-from -) | tar --extract
		git init --quiet && git add --all
		git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet --no-verify --message copy`)
	return r.Dir
}

// inClone moves to a directory of the clone.
func (r *reader) inClone(dir string) { r.Dir = filepath.Join(r.clone, dir) }

// besidePage moves to the page's own directory in the clone.
func (r *reader) besidePage() { r.inClone(filepath.Dir(r.page)) }

func (r *reader) export(variables ...string) { r.Env = append(r.Env, variables...) }

// code returns the page's first block in a language.
func (r *reader) code(language string) string { return blocks(r.t, r.page, language)[0] }

// inline returns a command that the page gives in its prose.
func (r *reader) inline(command string) string {
	r.t.Helper()
	if !strings.Contains(read(r.t, r.page), "`"+command+"`") {
		r.t.Fatalf("the page does not say `%s`", command)
	}
	return command
}

func (r *reader) write(name, content string) {
	must(r.t, os.RemoveAll(filepath.Join(r.Dir, name)))
	r.Append(r.t, name, content)
}

// replace has the reader type something else for a part of the page's commands.
func (r *reader) replace(part, with string) {
	binary.WantText(r.t, read(r.t, r.page), part)
	r.edits = append(r.edits, part, with)
}

// alias stands a server's own command line for the launcher that its distribution would have.
func (r *reader) alias(launcher string, args []string) {
	var quoted []string
	for _, arg := range args {
		quoted = append(quoted, "'"+strings.ReplaceAll(arg, "'", `'\''`)+"'")
	}
	r.replace(launcher, strings.Join(quoted, " "))
}

// movePort replaces a port of the page, which something else may be using, and returns the free one.
func (r *reader) movePort(port string) string {
	free, err := servers.FreePort()
	must(r.t, err)
	r.replace(port, strconv.Itoa(free))
	return strconv.Itoa(free)
}

func (r *reader) edited(text string) string { return strings.NewReplacer(r.edits...).Replace(text) }

func (r *reader) take() block {
	r.t.Helper()
	if len(r.left) == 0 {
		r.t.Fatal("the page has no more commands")
	}
	b := r.left[0]
	r.left = r.left[1:]
	b.text = r.edited(b.text)
	return b
}

// next runs the next block, and returns its stdout and stderr. A console block must print just what it shows.
func (r *reader) next() (stdout, stderr string) {
	r.t.Helper()
	b := r.take()
	if b.language != "console" {
		return r.sh(b.text)
	}
	var typed, shown string
	for line := range strings.Lines(b.text) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			typed += command
		} else {
			shown += line
		}
	}
	if stdout, stderr = r.sh(typed); stdout != shown {
		r.t.Errorf("%sprints\n%sbut the page shows\n%s", typed, stdout, shown)
	}
	return stdout, stderr
}

// nextPrints runs the next block, which must print each of parts on stdout or stderr.
func (r *reader) nextPrints(parts ...string) {
	r.t.Helper()
	stdout, stderr := r.next()
	binary.WantText(r.t, stdout+stderr, parts...)
}

// sh runs a script, and fails the test if any command in it fails.
func (r *reader) sh(script string) (stdout, stderr string) {
	r.t.Helper()
	var out, log strings.Builder
	bash := r.command(script)
	bash.Stdout = &out
	bash.Stderr = &log
	if err := bash.Run(); err != nil {
		r.t.Fatalf("%s\n%v\n%s%s", script, err, &out, &log)
	}
	return out.String(), log.String()
}

// command returns a bash that gets a Ctrl-C when the test ends. It leaves no jobs behind, and its time limit suits a
// first build of the packages.
func (r *reader) command(script string) *exec.Cmd {
	const endJobs = `trap 'kill $(jobs -p) 2>/dev/null || true' EXIT; `
	bash := exec.CommandContext(r.t.Context(), "timeout", "20m", "bash", "-e", "-o", "pipefail", "-c", endJobs+script)
	bash.Dir = r.Dir
	bash.Env = append(bash.Environ(), "PATH="+filepath.Dir(binary.Path(r.t))+":"+os.Getenv("PATH"))
	bash.Env = append(bash.Env, r.Env...)
	bash.Cancel = func() error { return bash.Process.Signal(os.Interrupt) }
	bash.WaitDelay = time.Minute
	return bash
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
