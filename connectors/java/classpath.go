package java

import (
	"archive/zip"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// classPath holds directories and jars. As in Java, "DIR/*" stands for all jars in DIR.
type classPath []string

// flumeHome returns Flume's folder, or "".
func (s *settings) flumeHome() string {
	if home := cmp.Or(string(s.FlumeHome), os.Getenv("FLUME_HOME")); home != "" {
		home, _ = filepath.Abs(home) // fails only with no working directory
		return home
	}
	script, _ := exec.LookPath("flume-ng")
	if script, err := filepath.EvalSymlinks(script); err == nil && filepath.IsAbs(script) {
		return filepath.Dir(filepath.Dir(script))
	}
	return ""
}

// pluginsPath returns the folders that have a folder for each plugin.
func (s *settings) pluginsPath() []string {
	if home := s.flumeHome(); s.PluginsPath == nil && home != "" {
		return []string{filepath.Join(home, "plugins.d")}
	}
	return texts(s.PluginsPath)
}

// beforePlugins returns the start of the class path.
func (s *settings) beforePlugins() (path []string) {
	if s.ConfDir != "" {
		path = append(path, string(s.ConfDir))
	}
	if home := s.flumeHome(); home != "" {
		path = append(path, filepath.Join(home, "lib", "*"))
	}
	return append(path, texts(s.ClassPath)...)
}

// buildClassPath keeps the order of flume-ng, which decides between two versions of a library. It also returns the
// plugins' folders of native libraries.
func (s *settings) buildClassPath() (path classPath, nativeDirs []string) {
	path = s.beforePlugins()
	for _, dir := range slices.Concat(s.ofEachPlugin("lib"), s.ofEachPlugin("libext")) {
		path = append(path, filepath.Join(dir, "*"))
	}
	return append(path, texts(s.HadoopClassPath)...), s.ofEachPlugin("native")
}

// ofEachPlugin returns the folder of this name of each plugin that has one.
func (s *settings) ofEachPlugin(name string) (dirs []string) {
	for _, root := range s.pluginsPath() {
		plugins, _ := os.ReadDir(root) // as in Flume, it need not exist
		for _, plugin := range plugins {
			dir := filepath.Join(root, plugin.Name(), name)
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// searched describes the class path for a message, with the places where a plugin could have been.
func (s *settings) searched() []string {
	places := s.beforePlugins()
	for _, root := range s.pluginsPath() {
		places = append(places, filepath.Join(root, "*", "{lib,libext}", "*"))
	}
	return append(places, texts(s.HadoopClassPath)...)
}

// expand returns the path with each "*" replaced by the jars that are there now.
func (path classPath) expand() (entries []string) {
	for _, entry := range path {
		dir, name := filepath.Split(entry)
		if name != "*" {
			entries = append(entries, entry)
			continue
		}
		files, _ := os.ReadDir(dir) // Java also passes over what it cannot read
		for _, file := range files {
			if strings.EqualFold(filepath.Ext(file.Name()), ".jar") {
				entries = append(entries, dir+file.Name())
			}
		}
	}
	return entries
}

// has reports whether a class is on the path, without starting a JVM.
func (path classPath) has(class string) bool {
	file := strings.ReplaceAll(class, ".", "/") + ".class"
	entries := path.expand()
	// Flume's lib has a hundred other jars, and reading them all takes a while.
	likely := slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		return strings.HasPrefix(class, "org.apache.flume.") != strings.HasPrefix(filepath.Base(entry), "flume-")
	})
	slices.Reverse(likely)
	return slices.ContainsFunc(append(likely, entries...), func(entry string) bool { return holds(entry, file) })
}

// holds reports whether a directory or a jar has a file.
func holds(entry, file string) bool {
	if _, err := os.Stat(filepath.Join(entry, file)); err == nil {
		return true
	}
	jar, err := zip.OpenReader(entry)
	if err != nil {
		return false
	}
	defer jar.Close()
	return slices.ContainsFunc(jar.File, func(f *zip.File) bool { return f.Name == file })
}

func texts(paths []pipeline.Path) (all []string) {
	for _, path := range paths {
		all = append(all, string(path))
	}
	return all
}
