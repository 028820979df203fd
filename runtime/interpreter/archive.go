package interpreter

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A registry is a place for packages. It is reached only through its own client, which knows the user's mirrors,
// proxies and credentials.
type registry struct {
	name string
	// extension follows PACKAGE-VERSION in the name of a downloaded archive, which is a gzipped tar file.
	extension string
	// command returns what downloads the archive into dir. Its error says which program is missing.
	command func(ctx context.Context, in *Interpreter, dir string) (*exec.Cmd, error)
}

var npm = registry{name: "npm", extension: ".tgz", command: npmPack}

func npmPack(ctx context.Context, in *Interpreter, _ string) (*exec.Cmd, error) {
	if _, err := exec.LookPath("npm"); err != nil {
		return nil, errors.New("that takes npm, which is not on PATH")
	}
	return exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", in.pkg+"@"+in.version), nil
}

// archiveFiles calls visit for each file of an interpreter's archive, with its name below archiveRoot.
type archiveFiles func(visit func(name string, content io.Reader) error) error

// unpack writes the files that the interpreter keeps into dir. The archive's checksum has been verified.
func (in *Interpreter) unpack(archive io.Reader, dir string) error {
	files := func(visit func(string, io.Reader) error) error { return in.walk(archive, visit) }
	if in.reduce != nil {
		return in.reduce(files, dir)
	}
	return files(func(name string, content io.Reader) error {
		if !in.keeps(name) {
			return nil
		}
		return writeFile(filepath.Join(dir, name), content)
	})
}

func (in *Interpreter) walk(archive io.Reader, visit func(name string, content io.Reader) error) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	files := tar.NewReader(plain)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name, inside := strings.CutPrefix(header.Name, in.archiveRoot+"/")
		if !inside || header.Typeflag != tar.TypeReg || !filepath.IsLocal(name) {
			continue
		}
		if err := visit(name, files); err != nil {
			return err
		}
	}
}

// writeFile makes a file that every user can read, since an agent often runs as another user than its installer.
func writeFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
