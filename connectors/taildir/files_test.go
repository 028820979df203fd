package taildir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// files is a directory whose subdirectory "logs" a test writes to.
type files struct {
	t   testing.TB
	dir string
}

func (f files) path(name string) string { return filepath.Join(f.dir, "logs", name) }

func (f files) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f files) writeWith(flag int, name, content string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	handle, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o644)
	f.must(err)
	_, err = handle.WriteString(content)
	f.must(errors.Join(err, handle.Close()))
}

func (f files) write(name, content string)     { f.writeWith(os.O_APPEND, name, content) }
func (f files) overwrite(name, content string) { f.writeWith(os.O_TRUNC, name, content) }
func (f files) rename(from, to string)         { f.must(os.Rename(f.path(from), f.path(to))) }
func (f files) remove(name string)             { f.must(os.Remove(f.path(name))) }

// put makes a file appear with all its content at once.
func (f files) put(name, content string) {
	f.write("../staged", content)
	f.rename("../staged", name)
}

func (f files) status(name string) status {
	st, err := statPath(f.path(name))
	f.must(err)
	return st
}

// tick waits until the file system's clock, which is coarse, has moved.
func (f files) tick() {
	now := time.Now().UnixNano()
	f.await("the file system's clock", func() bool {
		f.overwrite("../clock", "x")
		return f.status("../clock").modified > now
	})
}

func (f files) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

const patience = time.Minute

func numbered(prefix string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprint(prefix, " ", i))
	}
	return lines
}

func text(lines []string) string {
	return strings.Join(append(lines[:len(lines):len(lines)], ""), "\n")
}
