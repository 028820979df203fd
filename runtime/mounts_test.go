//go:build unix

package runtime

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestProgramReadsItsMountsAndNothingElse(t *testing.T) {
	top := t.TempDir()
	at := func(name string) string { return filepath.Join(top, name) }
	if err := errors.Join(
		os.MkdirAll(at("granted/sub"), 0o700),
		os.WriteFile(at("granted/sub/table"), []byte("rows"), 0o600),
		os.WriteFile(at("private"), []byte("private"), 0o600),
		os.Symlink("sub/table", at("granted/inside")),
		os.Symlink("../private", at("granted/relative")),
		os.Symlink(at("private"), at("granted/absolute")),
		os.Symlink("../..", at("granted/sub/up")),
		syscall.Mkfifo(at("granted/pipe"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	expect(t, newProgramRig(t, "flush").open().run("read "+at("private"), "list /", "list ."), "refused", "refused", "refused")

	r := newProgramRig(t, "flush")
	r.Mounts = map[string]pipeline.Path{"/data": pipeline.Path(at("granted"))}
	r.open()
	for _, command := range []string{
		"read " + at("private"), "read /data/../private", "read /data/sub/../../private", "read /data/relative",
		"read /data/absolute", "read /data/sub/up/private", "list /data/sub/up", "list /data/..", "read /data/pipe",
		"write /data/sub/table", "write /data/new", "remove /data/sub/table",
	} {
		if got := r.run(command); len(got) != 1 || got[0] != "refused" {
			t.Errorf("%s gave %q", command, got)
		}
	}
	// The mount itself is one of the 128 open files.
	expect(t, r.run("hold /data/inside", "read /data/sub/table", "read /data/inside", "list /data/sub"), "127", "rows", "rows", "table;up;")
	if _, err := os.Stat(at("granted/new")); err == nil {
		t.Error("the program made a file")
	}
}
