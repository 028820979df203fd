//go:build integration

package java

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

const properties = `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = TAILDIR
a1.sources.r1.channels = c1
a1.sources.r1.filegroups = g
a1.sources.r1.filegroups.g = app.log
a1.sources.r1.interceptors = i1
a1.sources.r1.interceptors.i1.type = example.Interceptors$Fastjson
a1.sources.r1.interceptors.i1.field = ts
a1.channels.c1.type = file
a1.sinks.k1.type = file_roll
a1.sinks.k1.channel = c1
a1.sinks.k1.sink.directory = out
`

// imported returns a shell that has Flume's config and its translation.
func imported(t *testing.T) binary.Shell {
	s := binary.In(t, map[string]string{"flume.conf": properties})
	toml := s.Run(t, 0, "import", "flume.conf", "-c", filepath.Join(flumeHome(t), "conf"), "--data-dir", "data", "-Duser.home="+s.Dir,
		"-XX:TieredStopAtLevel=1")
	s.Write(t, "agent.toml", toml.Stdout())
	return s
}

func TestCheckStatesOnlyWhatHolds(t *testing.T) {
	t.Parallel()
	s := imported(t)
	binary.WantText(t, s.Run(t, 0, "check", "agent.toml").Stdout(), "at least once", "not sandboxed", "set stateful = false")

	config := s.Read(t, "agent.toml")
	s.Write(t, "agent.toml", strings.Replace(config, "\nclass =", "\nstateful = false\nclass =", 1))
	binary.WantText(t, s.Run(t, 0, "check", "agent.toml").Stdout(), "exactly once", "not sandboxed")

	s.Env = []string{"FLUME_HOME=" + flumeHome(t)}
	binary.WantText(t, s.Run(t, 2, "agent", "-n", "a1", "-f", "flume.conf", "--plugins-path", "/nowhere").Stderr(),
		"flume.conf:9: error: ", `"example.Interceptors$Fastjson" is not on the class path`, "/nowhere/*/{lib,libext}/*")
}

// The JRE is the JDK's own, behind a script that hides where the compiler is.
func TestAJRE8NeedsOnlyTheJarThatAnotherJavaHasCompiled(t *testing.T) {
	t.Parallel()
	s := imported(t)
	s.Append(t, "app.log", `{"ts":1}`+"\n")
	s.Append(t, "jre/bin/java", "#!/bin/sh\nexec "+java8(t)+`/jre/bin/java "$@"`+"\n")
	must(t, os.Chmod(filepath.Join(s.Dir, "jre/bin/java"), 0o700))
	s.Write(t, "agent.toml", regexp.MustCompile(`java_home = .*\n`).ReplaceAllString(s.Read(t, "agent.toml"), ""))
	s.Env = []string{"JAVA_HOME=" + filepath.Join(s.Dir, "jre")}
	binary.WantText(t, s.Run(t, 1, "run", "agent.toml", "--drain").Stderr(), "is a Java with no compiler", "sluice-java-", "Install a JDK")

	must(t, agenttest.Start(t, setup(t, filtering("Faulty", ""))).Stop())
	jars, _ := filepath.Glob(filepath.Join(root, "cache", "*.jar")) // the pattern is valid
	s.Append(t, "data/cache/"+filepath.Base(jars[0]), s.Read(t, jars[0]))
	binary.WantText(t, s.Run(t, 0, "run", "agent.toml", "--drain").Stderr(), "1 event read and 1 delivered")
}

func TestThePathFromAClassToAScript(t *testing.T) {
	t.Parallel()
	s := imported(t)
	page := s.Read(t, binary.Checkout("docs/migration.md"))
	shown := regexp.MustCompile("(?s)### Dropping the JVM.*?```js\n(.*?)```.*?```sh\n(.*?)```").FindStringSubmatch(page)
	s.Append(t, "etl/etl.js", shown[1])
	s.Append(t, "etl/cases.toml", `[[case]]
name = "takes the time, and drops what is not JSON"
in = ['{"ts":5}', "broken"]
out = [{ body = '{"ts":5}', headers = { timestamp = "5" } }]
`)
	commands := binary.Lines(shown[2])
	for _, command := range commands[:2] {
		binary.WantText(t, s.Run(t, 0, strings.Fields(command)[1:]...).Stdout(), "1 case passed")
	}

	agent := s.Start(t, "run", "agent.toml")
	agent.AwaitLog("the agent is running")
	shadow := s.Start(t, strings.Fields(commands[2])[1:]...)
	shadow.AwaitLog("Shadowing")
	lines := binary.Text(append(binary.Numbered(`{"ts":%d}`, 0, 199), "broken")...)
	pace := time.NewTicker(50 * time.Millisecond)
	defer pace.Stop()
	for !shadow.Ended() {
		s.Append(t, "app.log", lines)
		<-pace.C
	}
	if code := shadow.Wait(); code != 0 || !regexp.MustCompile(`100(\.0)?% +the same|the same.*100(\.0)?%`).MatchString(shadow.Stdout()) {
		t.Errorf("shadow exits with %d:\n%s%s", code, shadow.Stdout(), shadow.Stderr())
	}

	toScript := regexp.MustCompile(`(?m)^type = "java"\ncluster = .*\nclass = .*`)
	s.Write(t, "agent.toml", toScript.ReplaceAllString(s.Read(t, "agent.toml"), "type = 'script'\nfile = 'etl/etl.js'"))
	s.Run(t, 0, "reload", "agent.toml")
	awaitGone(t, jvms(agent.Stderr())[0])
	agent.Stop()
}
