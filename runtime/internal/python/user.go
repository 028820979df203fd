package python

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

const maxRecordBytes = 16 << 20

// A userFolder is a folder on the disk in which modules are looked for.
type userFolder struct {
	*folder
	dir string
}

// usersFolders returns the folder dir itself, and then the folders in it that pip installs into.
func usersFolders(dir string) []*userFolder {
	folders := []*userFolder{
		newUserFolder(scriptAt, dir),
		newUserFolder(packagesAt, filepath.Join(dir, "packages")),
	}
	for _, pattern := range []string{".venv/lib/python3*/site-packages", ".venv/Lib/site-packages"} {
		if found, _ := fs.Glob(os.DirFS(filepath.Clean(dir)), pattern); found != nil { // the patterns are valid
			return append(folders, newUserFolder(virtualEnvAt, filepath.Join(dir, found[0])))
		}
	}
	return folders
}

func newUserFolder(at, dir string) *userFolder {
	dir = filepath.Clean(dir)
	files := &code{FS: os.DirFS(dir), dir: dir}
	files.installed = sync.OnceValue(files.readRecords)
	return &userFolder{&folder{at: at, files: files, nodes: map[string]node{}}, dir}
}

func (u *userFolder) pathOf(name string) string { return filepath.Join(u.dir, name) }

// code is a [source] that shows only Python modules, and the files that pip has installed. The same directory may hold
// the agent's config and its keys.
type code struct {
	fs.FS
	dir string
	// installed holds pip's files, each with its hash, and the directories above them.
	installed func() map[string]string
}

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func (c *code) shows(name string, isDir bool) bool {
	if path.Base(name) == "__pycache__" {
		return false
	}
	if isDir && identifier.MatchString(path.Base(name)) || !isDir && (isModule(name) || isNative(name)) {
		return true
	}
	_, installed := c.installed()[name]
	return installed
}

func isModule(name string) bool { return path.Ext(name) == ".py" }

// isNative reports whether a file is a module in machine code. Only its name is shown, so that an import can say why it fails.
func isNative(name string) bool { return path.Ext(name) == ".so" || path.Ext(name) == ".pyd" }

func (c *code) read(name string) ([]byte, error) {
	if isNative(name) {
		return nil, nil
	}
	target, err := filepath.EvalSymlinks(filepath.Join(c.dir, name))
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(target)
	if err != nil || isModule(name) && isModule(target) {
		return content, err
	}
	// A package writes its own record, and could list any name there. It cannot know the hash of another's file.
	if c.installed()[name] == recordedHash(content) || strings.HasSuffix(name, ".dist-info/RECORD") {
		return content, nil
	}
	return nil, fs.ErrPermission
}

func recordedHash(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:])
}

// readRecords reads the list of its files that each installed package has. A package whose list is damaged keeps only
// its modules.
func (c *code) readRecords() map[string]string {
	installed := map[string]string{}
	records, _ := fs.Glob(c.FS, "*.dist-info/RECORD") // the pattern is valid
	for _, record := range records {
		for _, row := range c.readRecord(record) {
			if len(row) < 2 || !fs.ValidPath(row[0]) {
				continue
			}
			installed[row[0]] = row[1]
			for dir := path.Dir(row[0]); dir != "."; dir = path.Dir(dir) {
				installed[dir] = ""
			}
		}
	}
	return installed
}

func (c *code) readRecord(name string) [][]string {
	if info, err := fs.Stat(c.FS, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxRecordBytes {
		return nil
	}
	text, _ := fs.ReadFile(c.FS, name)
	rows, _ := csv.NewReader(bytes.NewReader(text)).ReadAll()
	return rows
}
