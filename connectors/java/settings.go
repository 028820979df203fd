package java

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// settings holds the keys that every kind of plugin has.
type settings struct {
	Class  string         `toml:"class,required"`
	Params map[string]any `toml:"params"`

	FlumeHome       pipeline.Path   `toml:"flume_home"`
	ConfDir         pipeline.Path   `toml:"conf_dir"`
	ClassPath       []pipeline.Path `toml:"classpath"`
	PluginsPath     []pipeline.Path `toml:"plugins_path"`
	HadoopClassPath []pipeline.Path `toml:"hadoop_classpath"`
	JavaHome        pipeline.Path   `toml:"java_home"`
	JVMOptions      []string        `toml:"jvm_options"`
	Dir             pipeline.Path   `toml:"dir"`

	params  map[string]string
	command command
}

// command says how to start a JVM.
type command struct {
	java, dir string
	options   []string
	classPath classPath
	// owner names the one plugin that the JVM is for, or is "" for a shared one.
	owner string
}

// flumeClass is in flume-ng-core, which the bridge needs.
const flumeClass = "org.apache.flume.channel.ChannelProcessor"

func (s *settings) Check(env pipeline.Env) error {
	s.params = map[string]string{}
	paramsErr := flatten(s.params, "", s.Params)
	java, javaErr := s.findJava()
	path, nativeDirs := s.buildClassPath()
	s.command = command{java: java, dir: cmp.Or(string(s.Dir), env.ConfigDir), options: s.options(nativeDirs), classPath: path}
	return errors.Join(paramsErr, javaErr, s.checkClasses())
}

// flatten gives the keys of nested tables the dotted names that they have in a properties file.
func flatten(into map[string]string, prefix string, table map[string]any) (err error) {
	for key, value := range table {
		switch value := value.(type) {
		case map[string]any:
			err = errors.Join(err, flatten(into, prefix+key+".", value))
		case string, bool, int64, float64:
			into[prefix+key] = fmt.Sprint(value)
		default:
			err = errors.Join(err, pipeline.KeyErrorf("params", "write %q as a string, as in Flume's properties file", prefix+key))
		}
	}
	return err
}

func (s *settings) findJava() (string, error) {
	home := cmp.Or(string(s.JavaHome), os.Getenv("JAVA_HOME"))
	if home == "" {
		java, err := exec.LookPath("java")
		if err != nil {
			return "", pipeline.KeyErrorf("java_home", "there is no java on the PATH (%s), and JAVA_HOME is not set; install Java 8 or later",
				os.Getenv("PATH"))
		}
		return java, nil
	}
	java, err := exec.LookPath(filepath.Join(home, "bin", "java"))
	if err != nil {
		return "", pipeline.KeyErrorf("java_home", "there is no program %s; set java_home or JAVA_HOME to the folder of Java 8 or later",
			filepath.Join(home, "bin", "java"))
	}
	return filepath.Abs(java)
}

func (s *settings) checkClasses() error {
	path := s.command.classPath
	searched := cmp.Or(strings.Join(s.searched(), ", "), "nothing")
	switch {
	case !path.has(flumeClass):
		return pipeline.KeyErrorf("flume_home", "a Java class needs Flume's own jars, and they are not on the class path (%s); "+
			"set FLUME_HOME or flume_home to the folder that has Flume's lib", searched)
	case !path.has(s.Class):
		return pipeline.KeyErrorf("class", "the class %q is not on the class path (%s); check its name, and put its jar in "+
			"plugins.d/NAME/lib or add it with classpath, which is -C for `sluice agent`", s.Class, searched)
	}
	return nil
}

var (
	choosesCollector = regexp.MustCompile(`-XX:\+Use\w+GC\b`)
	sizesHeap        = regexp.MustCompile(`-Xm[sxn]|-XX:(Max|Initial)(HeapSize|RAM)`)
)

// options returns the JVM's options. Of two that conflict, the later wins.
func (s *settings) options(nativeDirs []string) []string {
	options := []string{
		"-XX:+ExitOnOutOfMemoryError",
		"-Dlog4j.configuration=sluice/log4j.properties", "-Dlog4j.configurationFile=sluice/log4j2.xml",
		"-Dorg.slf4j.simpleLogger.showThreadName=false",
	}
	given := strings.Join(s.JVMOptions, " ") + " " + os.Getenv("JAVA_TOOL_OPTIONS") + " " + os.Getenv("JDK_JAVA_OPTIONS")
	if !choosesCollector.MatchString(given) { // two collectors are an error
		options = append(options, "-XX:+UseSerialGC")
	}
	if !sizesHeap.MatchString(given) { // the JVM's own defaults grow with the host's memory
		options = append(options, "-Xms64m", "-Xmx512m")
	}
	if !strings.Contains(given, "-Dfile.encoding=") && localeAllowsUTF8() {
		options = append(options, "-Dfile.encoding=UTF-8")
	}
	if nativeDirs != nil {
		options = append(options, "-Djava.library.path="+strings.Join(nativeDirs, ":"))
	}
	return slices.Concat(options, s.JVMOptions)
}

// localeAllowsUTF8 reports whether the locale asks for no other charset. With none, or with one that is not installed,
// a Java before 18 uses ASCII, and a plugin's new String(body) destroys all other text.
func localeAllowsUTF8() bool {
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C"))
	return locale == "c" || locale == "posix" || strings.Contains(locale, "utf")
}
