package engine

import (
	"io/fs"
	"os"
)

// fileStates holds what each file was like before it was read: nil for one that is missing, or special.
// A directory changes when a file in it comes or goes.
// Links are followed, so one that is swapped shows as a change.
type fileStates map[string]fs.FileInfo

func fileStateOf(path string) fs.FileInfo {
	if info, err := os.Stat(path); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
		return info
	}
	return nil
}

func (s fileStates) add(path string) {
	if _, known := s[path]; !known {
		s[path] = fileStateOf(path)
	}
}

func (s fileStates) changed() bool {
	for path, was := range s {
		if !sameFileState(was, fileStateOf(path)) {
			return true
		}
	}
	return false
}

func sameFileState(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
