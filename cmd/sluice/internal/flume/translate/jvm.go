package translate

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

// JavaOptions is what the command line says that only a JVM has a use for.
type JavaOptions struct {
	// ClassPath and PluginsPath are the values of -C and --plugins-path.
	ClassPath, PluginsPath string
	// JVM holds the -X and -D options.
	JVM []string
	// Unused describes the options that have no effect unless there is a JVM.
	Unused []string
}

// jvmSettings writes the keys of the JVM, with what flume-ng would find on this host.
func (t *translation) jvmSettings() {
	if !t.usesJava() {
		if t.Java.Unused != nil {
			t.report(Note, t.file, "no component runs in Java, so these have no effect: %s", strings.Join(t.Java.Unused, " "))
		}
		return
	}
	table := &tomldoc.Table{Path: []string{"clusters", javaCluster}}
	setPath := func(key, path string) {
		if path != "" {
			table.Set(key, t.absolute(path))
		}
	}
	setPaths := func(key string, lists ...string) {
		var paths []string
		for _, path := range strings.FieldsFunc(strings.Join(lists, ":"), func(r rune) bool { return r == ':' }) {
			paths = append(paths, t.absolute(path))
		}
		if paths != nil {
			table.Set(key, distinct(paths))
		}
	}
	setPath("flume_home", t.flumeHome())
	setPath("conf_dir", t.ConfDir)
	setPaths("classpath", t.Java.ClassPath, os.Getenv("FLUME_CLASSPATH"))
	setPaths("plugins_path", t.Java.PluginsPath)
	setPaths("hadoop_classpath", t.classPathOf("hadoop", "HADOOP_HOME"), t.classPathOf("hbase", "HBASE_HOME"), hiveClassPath())
	setPath("java_home", os.Getenv("JAVA_HOME"))
	if options := slices.Concat(strings.Fields(os.Getenv("JAVA_OPTS")), t.Java.JVM); options != nil {
		table.Set("jvm_options", options)
	}
	table.Set("dir", t.WorkDir)
	t.settings = append(t.settings, table)
}

// flumeHome returns Flume's folder, or "". flume-ng takes the one that it is in, so the command that Sluice replaces
// does not name it. But that command is most often run there, or with the conf directory there.
func (t *translation) flumeHome() string {
	if home := os.Getenv("FLUME_HOME"); home != "" {
		return home
	}
	homes := []string{filepath.Dir(t.absolute(cmp.Or(t.ConfDir, "conf"))), t.WorkDir, filepath.Dir(t.WorkDir)}
	homes = append(homes, filepath.Dir(filepath.Dir(t.absolute(t.file.File))))
	if script, err := exec.LookPath("flume-ng"); err == nil {
		script, _ = filepath.EvalSymlinks(script) // it was just found
		homes = append(homes, filepath.Dir(filepath.Dir(script)))
	}
	for _, home := range append(homes, "/usr/lib/flume-ng", "/usr/lib/flume") {
		jars, _ := os.ReadDir(filepath.Join(home, "lib")) // most have none
		if slices.ContainsFunc(jars, func(jar os.DirEntry) bool { return strings.HasPrefix(jar.Name(), "flume-ng-core") }) {
			return home
		}
	}
	return ""
}

// classPathOf asks the command hadoop or hbase for its class path, as flume-ng does, if the host has that command.
func (t *translation) classPathOf(program, homeVariable string) string {
	path, err := exec.LookPath(program)
	if home := os.Getenv(homeVariable); home != "" {
		if own, ownErr := exec.LookPath(filepath.Join(home, "bin", program)); ownErr == nil {
			path = own
			err = nil
		}
	}
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "classpath")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		t.report(Warning, t.file, "`%s classpath` failed, so Java plugins lack its jars: %v", path, err)
		return ""
	}
	text := strings.TrimSpace(string(output))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func hiveClassPath() string {
	var path []string
	if home := os.Getenv("HIVE_HOME"); home != "" {
		path = append(path, filepath.Join(home, "lib", "*"))
	}
	if home := os.Getenv("HCAT_HOME"); home != "" {
		path = append(path, filepath.Join(home, "share", "hcatalog", "*"))
	}
	return strings.Join(path, ":")
}
