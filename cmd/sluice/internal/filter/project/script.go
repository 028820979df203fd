package project

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// RunsSource reports whether the project in dir runs as a script. One that has a module, or whose config names a
// module, is built instead, so that the module never falls behind the script that was tested.
func (l Language) RunsSource(dir string) bool {
	if !l.interpreted || l.build == nil {
		return l.interpreted
	}
	_, noModule := os.Stat(filepath.Join(dir, Module))
	config, _ := os.ReadFile(filepath.Join(dir, "agent.toml")) // a project need not have one
	return noModule != nil && !bytes.Contains(config, []byte(Module))
}

// Script returns the path of the script in dir, which is a project in an interpreted language.
func (l Language) Script(dir string) (string, error) { return onlyOne(dir, l.markers) }

func onlyOne(dir string, names []string) (string, error) {
	var found []string
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			found = append(found, name)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("the project must have exactly one of %s; remove the other", strings.Join(names, " and "))
	}
	return filepath.Join(dir, found[0]), nil
}
