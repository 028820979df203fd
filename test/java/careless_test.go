//go:build integration

package java

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestADropOnlyOnASecondPassIsADeadLetter(t *testing.T) {
	t.Parallel()
	a := &passer{Agent: agenttest.Start(t, setup(t, filtering("Careless$Unique", "")))}
	a.pass(t, named("a", "drop", "throw", "b"), "b")
	a.wantLastLetter(t, 2, "throw", "cannot parse throw")
	if letter := a.DeadLetters()[0]; letter.Body != "a" || !strings.Contains(letter.Reason, "perhaps only as a duplicate") {
		t.Errorf("the first dead letter is %v", letter)
	}

	a.pass(t, named("c", "b", "throw", "d"), "c", "d")
	a.wantLastLetter(t, 3, "throw", "cannot parse throw")
}

func TestANullListIsNoStubOnceThePluginHasLookedAtTheEvents(t *testing.T) {
	t.Parallel()
	a := &passer{Agent: agenttest.Start(t, setup(t, filtering("Careless$ListOnly", "")))}
	a.Feed("in", named("drop")...)
	a.pass(t, named("a", "b"), "a", "b")
}

func TestTextSurvivesTheCLocale(t *testing.T) {
	t.Setenv("LC_ALL", "C")
	a := &passer{Agent: agenttest.Start(t, setup(t, filtering("Careless$ListOnly", "")))}
	a.pass(t, named("北京 é"), "北京 é")
}

// behindSource returns the config of a Java source with a Java interceptor, named "filter".
func behindSource(source, interceptor string) string {
	config := strings.Replace(sourcing(source, "unused = 1", "100"), "channels =", "interceptors = ['filter']\nchannels =", 1)
	return config + "[interceptors.filter]\ntype = 'java'\ncluster = 'java'\nsource = 'plugin'\nclass = 'example." + interceptor + "'\n"
}

func TestASourceGetsPastAnEventThatEndsItsJVM(t *testing.T) {
	t.Parallel()
	s := setup(t, behindSource("Polled", "Faulty"))
	shell := binary.Shell{Dir: s.Dir}
	shell.Write(t, "rows", binary.Text(append([]string{"exit"}, binary.Numbered("row %d", 0, 50)...)...))
	a := agenttest.Start(t, s)
	agenttest.Eventually(t, "the filter has its own JVM", func() bool { return strings.Contains(a.Log(), "a JVM of its own") })
	agenttest.Eventually(t, "the first batch has passed", func() bool { return len(a.Received("out")) > 0 })
	agenttest.Eventually(t, "the next batch has passed", func() bool {
		out := a.Received("out")
		return out[len(out)-1].Body == "row 49"
	})
	if letters := a.DeadLetters(); len(letters) == 0 || letters[0].Body != "exit" {
		t.Errorf("the dead letters are %v", letters)
	}
}

func TestSingleEventsReachTheirMethodInAnotherJVM(t *testing.T) {
	t.Parallel()
	s := setup(t, behindSource("Driven", "Interceptors$Upper")+"jvm_options = ['-Xmx32m', '-XX:TieredStopAtLevel=1']")
	binary.Shell{Dir: s.Dir}.Write(t, "rows", binary.Text("a", "b"))
	a := agenttest.Start(t, s)
	binary.SameLines(t, "the bodies", agenttest.Bodies(a.Await("out", 2)), []string{"A", "B"})
}

func TestAThreadThatOutlivesItsSourceTakesNoMoreInput(t *testing.T) {
	t.Parallel()
	source := "[sources.endless]\ntype = 'java'\ncluster = 'java'\nchannels = ['main']\nclass = 'example.Careless$Endless'\n"
	s := setup(t, filtering("Faulty", source))
	a := agenttest.Start(t, s)
	a.Await("out", 1)
	_, err := a.Edit(strings.Replace(s.Config, source, "", 1))
	must(t, err)
	agenttest.Eventually(t, "the thread is halted", func() bool { return strings.Contains(a.Log(), "so it is halted") })
}
