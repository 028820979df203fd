// Package project writes filter projects, and builds them with each language's own toolchain.
package project

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Languages are those that have an SDK. A folder belongs to the first that recognises it.
var Languages = []Language{
	rust,
	golang,
	c,
	assemblyscript,
	javascript,
	python,
}

// Language is a language that filters can be written in.
type Language struct {
	// Name is in lower case.
	Name    string
	aliases []string
	// files maps files and folders of filters.Files to their place in a new project, which also gets
	// templates/common.
	files map[string]string
	// builtInSDK holds the files of an SDK that is part of the runtime, by their folder in a new project.
	builtInSDK map[string]fs.FS
	// markers are patterns for file names. A folder that has a match for any is a project in this language.
	markers []string
	// interpreted is set for a language whose filters are scripts. Its markers are then the names of the script.
	interpreted bool
	// build compiles the project into b.module, or says what to install. An interpreted language may have none.
	build func(ctx context.Context, b builder) error
}

// Names returns the names of the [Languages].
func Names() []string {
	var names []string
	for _, l := range Languages {
		names = append(names, l.Name)
	}
	return names
}

// Named returns the language with this name or usual alias, in any letter case.
func Named(name string) (Language, error) {
	lower := strings.ToLower(name)
	for _, l := range Languages {
		if l.Name == lower || slices.Contains(l.aliases, lower) {
			return l, nil
		}
	}
	return Language{}, fmt.Errorf("there is no SDK for %q; choose from %s", name, strings.Join(Names(), ", "))
}

// Of returns the language of the project in dir.
func Of(dir string) (Language, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return Language{}, err
	}
	var sought []string
	for _, l := range Languages {
		for _, marker := range l.markers {
			if found, _ := fs.Glob(os.DirFS(dir), marker); found != nil { // fails only for a bad pattern
				return l, nil
			}
		}
		sought = append(sought, l.markers...)
	}
	return Language{}, fmt.Errorf("%q is not a filter project, as it has none of %s; `sluice filter new` writes one",
		dir, strings.Join(sought, ", "))
}
