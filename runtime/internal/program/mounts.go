package program

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental/sysfs"
)

// maxOpenFiles keeps a program that leaks files from using up the agent's descriptors.
const maxOpenFiles = 128

// mounts are the directories that one process may read.
type mounts struct {
	config wazero.FSConfig
	roots  []*os.Root
	open   int
	opened *OpenedFiles
}

// openMounts opens directories, which are keyed by the path that the program knows them by.
// wazero's own directory mounts would follow a symbolic link to anywhere.
func openMounts(dirs map[string]string, opened *OpenedFiles) (*mounts, error) {
	m := &mounts{config: wazero.NewFSConfig(), opened: opened}
	for _, at := range slices.Sorted(maps.Keys(dirs)) {
		root, err := os.OpenRoot(dirs[at])
		if err != nil {
			m.close()
			return nil, fmt.Errorf("mount %s: %w", at, err)
		}
		m.roots = append(m.roots, root)
		readOnly := &sysfs.ReadFS{FS: &sysfs.AdaptFS{FS: mount{root, m}}}
		m.config = m.config.(sysfs.FSConfig).WithSysFSMount(readOnly, at)
	}
	return m, nil
}

func (m *mounts) close() {
	for _, root := range m.roots {
		_ = root.Close() // it was only read
	}
}

type mount struct {
	root *os.Root
	all  *mounts
}

// Open implements [fs.FS]. It refuses a pipe or device, on which a read could outlast any timeout.
func (m mount) Open(name string) (fs.File, error) {
	if m.all.open >= maxOpenFiles {
		return nil, syscall.EMFILE
	}
	file, err := m.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return nil, errno
	} else if err != nil {
		return nil, fs.ErrPermission // the path leads out of the root
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		_ = file.Close()
		return nil, fs.ErrPermission
	}
	if !info.IsDir() {
		m.all.opened.add(filepath.Join(m.root.Name(), name), info)
	}
	m.all.open++
	return countedFile{file, &m.all.open}, nil
}

type countedFile struct {
	*os.File
	open *int
}

func (f countedFile) Close() error {
	err := f.File.Close()
	if !errors.Is(err, fs.ErrClosed) {
		*f.open--
	}
	return err
}
