package java

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSamples(t *testing.T) {
	for _, d := range []pipeline.Definition{Interceptor, Selector, Source, Sink} {
		agenttest.CheckSample(t, d, "README.md")
	}
}

// host returns a folder with a Java and a Flume that are only names, and settings that point there.
func host(t *testing.T) (string, settings) {
	dir := t.TempDir()
	for _, name := range []string{
		"jre/bin/java", "classes/org/apache/flume/channel/ChannelProcessor.class", "classes/a/B$Builder.class",
		"plugins.d/x/lib/x.jar", "plugins.d/x/libext/dep.jar", "plugins.d/y/lib/y.jar", "plugins.d/y/native/y.so",
	} {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	home := pipeline.Path(dir)
	return dir, settings{
		Class: "a.B$Builder", FlumeHome: home, JavaHome: home + "/jre", ConfDir: home + "/conf",
		ClassPath: []pipeline.Path{home + "/classes"}, HadoopClassPath: []pipeline.Path{"/hadoop/*"},
	}
}

func TestTheCommandIsThatOfFlumeNg(t *testing.T) {
	dir, s := host(t)
	s.JVMOptions = []string{"-XX:+UseG1GC"}
	s.Params = map[string]any{"a": map[string]any{"b": int64(5)}, "c.d": true}
	if err := s.Check(pipeline.Env{}); err != nil {
		t.Fatal(err)
	}
	const want = "/conf:/lib/*:/classes:/plugins.d/x/lib/*:/plugins.d/y/lib/*:/plugins.d/x/libext/*:/hadoop/*"
	if got := strings.ReplaceAll(strings.Join(s.command.classPath, ":"), dir, ""); got != want {
		t.Errorf("the class path is %s", got)
	}
	options := s.command.options
	if slices.Contains(options, "-XX:+UseSerialGC") || !slices.Contains(options, "-Djava.library.path="+dir+"/plugins.d/y/native") {
		t.Errorf("the options are %q", options)
	}
	if s.params["a.b"] != "5" || s.params["c.d"] != "true" {
		t.Errorf("the params are %q", s.params)
	}
}

func TestWhatIsMissingIsNamedWithWhereItWasLookedFor(t *testing.T) {
	t.Setenv("JAVA_HOME", "")
	t.Setenv("PATH", "/nowhere")
	for want, spoil := range map[string]func(*settings){
		`the class "a.B" is not on the class path (/conf, /lib/*, /classes, /plugins.d/*/{lib,libext}/*, /hadoop/*)`: func(s *settings) { s.Class = "a.B" },
		"needs Flume's own jars, and they are not on the class path (/conf, /lib/*,":                                 func(s *settings) { s.ClassPath = nil },
		"there is no program /jre/8/bin/java":                                                                        func(s *settings) { s.JavaHome += "/8" },
		"there is no java on the PATH (/nowhere)":                                                                    func(s *settings) { s.JavaHome = "" },
		`write "list" as a string`:                                                                                   func(s *settings) { s.Params = map[string]any{"list": []any{"a"}} },
	} {
		dir, s := host(t)
		spoil(&s)
		if err := s.Check(pipeline.Env{}); err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), dir, ""), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
