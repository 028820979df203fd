//go:build integration

package state

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const (
	fromFiles = "sources.in = { type = 'taildir', paths = ['*.log'], poll_interval = '10ms', batch_size = 50, interceptors = ['f'], channels = ['c'] }\n"
	fromHTTP  = "sources.in = { type = 'http', listen = '127.0.0.1:0', format = 'lines', interceptors = ['f'], channels = ['c'] }\n"
	toFiles   = "channels.c.type = 'file'\nsinks.out = { type = 'file', channel = 'c', path = 'out' }\n"
	dedupe    = "interceptors.f = { type = 'dedupe', key = 'text', within = '1h', state_limit = '1MiB' }\n"
	// count makes one row for each minute of body.t, which holds the sum of body.n.
	count = `interceptors.f = { type = "reduce", window = "1m", event_time = "body.t", fields = [{ set = "body.n", sum = "body.n" }] }` + "\n"
)

func inMemory(config string) string {
	return strings.Replace(config, "channels.c.type = 'file'", "channels.c.type = 'memory'", 1)
}

func drain(t *testing.T, s binary.Shell, flags ...string) *binary.Process {
	t.Helper()
	return s.Run(t, 0, append([]string{"run", "agent.toml", "--drain"}, flags...)...)
}

// at returns an event for the interceptor count, at a second of a day.
func at(second, n int) string { return fmt.Sprintf(`{"t":%d,"n":%d}`, 1_767_225_600+second, n) }

// sums returns the start of each row of the interceptor count.
func sums(rows []string) (starts []string) {
	for _, row := range rows {
		sum, _, _ := strings.Cut(row, `,"reduce"`)
		starts = append(starts, strings.TrimPrefix(sum, `{"n":`))
	}
	return starts
}

func post(t *testing.T, p *binary.Process, lines ...string) {
	t.Helper()
	response, err := http.Post("http://"+p.Address("source="), "text/plain", strings.NewReader(binary.Text(lines...)))
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatal(response.Status)
	}
}

func TestADrainLeavesWindowsOpenUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	for _, config := range []string{fromFiles + count + toFiles, inMemory(fromFiles + count + toFiles)} {
		s := binary.In(t, map[string]string{"agent.toml": config, "a.log": binary.Text(at(0, 1), at(100, 2))})
		drain(t, s)
		binary.SameLines(t, "after a drain", sums(written(s, "out")), []string{"1"})
		s.Append(t, "a.log", binary.Text(at(101, 4)))
		drain(t, s, "--close-windows")
		drain(t, s, "--close-windows")
		binary.SameLines(t, "after closing", sums(s.Finished(t, "out")), []string{"1", "6"})
	}
}

func TestAQuietStreamClosesItsLastWindow(t *testing.T) {
	t.Parallel()
	config := fromFiles + strings.Replace(count, "fields", `idle = "200ms", lateness = "0s", fields`, 1) + toFiles
	s := binary.In(t, map[string]string{"agent.toml": config, "a.log": binary.Text(at(58, 1), at(59, 2))})
	p := start(t, s)
	p.Until("the row is there", func() bool { return slices.Equal(sums(written(s, "out")), []string{"3"}) })
	p.Kill()
	drain(t, s, "--close-windows")
	binary.SameLines(t, "the rows", sums(s.Finished(t, "out")), []string{"3"})
}

func TestTheBacklogOfOneFileDoesNotMakeTheOthersLate(t *testing.T) {
	t.Parallel()
	const minutes = 200
	files := map[string]string{"agent.toml": fromFiles + count + toFiles, "empty.log": ""}
	for name, every := range map[string]int{"dense.log": 1, "sparse.log": 30, "medium.log": 5} {
		var lines []string
		for second := 0; second < 60*minutes; second += every {
			lines = append(lines, at(second, 1)+strings.Repeat(" ", 200))
		}
		files[name] = binary.Text(lines...)
	}
	s := binary.In(t, files)
	drain(t, s, "--close-windows", "--fail-on-dead-letters")
	binary.SameLines(t, "the rows", sums(s.Finished(t, "out")), slices.Repeat([]string{"74"}, minutes))
}

func TestWhatASenderWasToldIsSafeStaysInTheState(t *testing.T) {
	t.Parallel()
	for _, config := range []string{fromHTTP + count + toFiles, inMemory(fromHTTP + count + toFiles)} {
		s := binary.In(t, map[string]string{"agent.toml": config})
		for _, n := range []int{1, 2, 4} {
			p := start(t, s)
			post(t, p, at(0, n))
			p.Kill()
		}
		p := start(t, s)
		post(t, p, at(200, 8))
		p.Until("the row is there", func() bool { return len(written(s, "out")) > 0 })
		p.Stop()
		binary.SameLines(t, "the rows", sums(s.Finished(t, "out")), []string{"7"})
	}
}

func TestASpooledFileIsDoneOnlyOnceItsEventsAreInTheStoredState(t *testing.T) {
	t.Parallel()
	source := "sources.in = { type = 'spooldir', path = 'spool', poll_interval = '10ms', interceptors = ['f'], channels = ['c'] }\n"
	s := binary.In(t, map[string]string{"agent.toml": inMemory(source + count + toFiles), "spool/0": binary.Text(at(0, 1))})
	for n := range 3 {
		p := start(t, s)
		s.Write(t, fmt.Sprint("spool/", n+1), binary.Text(at(0, 2<<n)))
		p.Until("the file is done", func() bool {
			_, err := os.Stat(filepath.Join(s.Dir, fmt.Sprintf("spool/%d.COMPLETED", n+1)))
			return err == nil
		})
		p.Kill()
	}
	drain(t, s, "--close-windows")
	binary.SameLines(t, "the rows", sums(s.Finished(t, "out")), []string{"15"})
}

func TestEventsThatAMemoryChannelLostAreNoDuplicatesWhenReadAgain(t *testing.T) {
	t.Parallel()
	lines := binary.Numbered("event %d", 0, 200)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	s := binary.In(t, map[string]string{
		"agent.toml": fromFiles + dedupe + fmt.Sprintf("channels.c.type = 'memory'\nsinks.out = { type = 'http', channel = 'c', url = %q }", down.URL),
		"a.log":      binary.Text(lines...),
		"b.log":      binary.Text(lines...), // all duplicates, and so safe at once
	})
	p := start(t, s)
	p.Until("both files are read", func() bool { return statusOf(t, s).Total.Filtered == 200 })
	p.Kill()
	s.Write(t, "agent.toml", inMemory(fromFiles+dedupe+toFiles))
	drain(t, s)
	binary.SameSet(t, "the output", s.Finished(t, "out"), lines)
}

func TestARenamedSourceKeepsItsState(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": fromFiles + dedupe + toFiles, "a.log": "a\n"})
	p := start(t, s)
	awaitHandled(t, s, p, 1)
	edit(t, s, "sources.in ", "sources.renamed ")
	s.Run(t, 0, "reload", "agent.toml")
	s.Append(t, "a.log", "a\nb\n")
	p.Until("b is there", func() bool { return slices.Contains(written(s, "out"), "b") })
	p.Stop()
	binary.SameLines(t, "the output", s.Finished(t, "out"), []string{"a", "b"})
}

func TestARenamedListenerKeepsItsState(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": fromHTTP + dedupe + toFiles})
	for _, name := range []string{"sources.in ", "sources.renamed "} {
		edit(t, s, "sources.in ", name)
		p := start(t, s)
		post(t, p, "same", name)
		awaitHandled(t, s, p, 2)
		p.Stop()
	}
	binary.SameLines(t, "the output", s.Finished(t, "out"), []string{"same", "sources.in ", "sources.renamed "})
}

func TestAFullStateHoldsTheSourceUntilItsLimitIsRaised(t *testing.T) {
	t.Parallel()
	lines := binary.Numbered("event %d", 0, 500)
	s := binary.In(t, map[string]string{"agent.toml": fromFiles + dedupe + toFiles, "a.log": binary.Text(slices.Concat(lines, lines)...)})
	edit(t, s, "1MiB", "10KiB")
	p := start(t, s)
	p.AwaitLog("the filter's state is full at 10 KiB")
	edit(t, s, "10KiB", "1MiB")
	s.Run(t, 0, "reload", "agent.toml")
	awaitHandled(t, s, p, 1000)
	p.Stop()
	binary.SameLines(t, "the output", s.Finished(t, "out"), lines)
}

func TestReplayedLettersCountOnceAndSurviveAKill(t *testing.T) {
	t.Parallel()
	for _, config := range []string{fromFiles + count + toFiles, inMemory(fromFiles + count + toFiles)} {
		s := binary.In(t, map[string]string{"agent.toml": config, "a.log": binary.Text(at(119, 1), at(61, 2), at(62, 4))})
		p := start(t, s)
		p.Until("the late events are letters", func() bool { return statusOf(t, s).DeadLetters.Events == 2 })
		s.Run(t, 0, "dlq", "replay", "agent.toml")
		p.Kill()
		drain(t, s, "--close-windows")
		binary.SameLines(t, "the rows", sums(s.Finished(t, "out")), []string{"7"})
	}
}

func TestAWindowOfManyKeysComesOutWhole(t *testing.T) {
	t.Parallel()
	const keys = 110_000
	config := strings.Replace(fromFiles, "batch_size = 50, ", "", 1) + strings.Replace(count, "fields", `group_by = ["body.k"], fields`, 1) + toFiles
	lines := binary.Numbered(`{"t":1767225600,"k":%d}`, 0, keys)
	s := binary.In(t, map[string]string{"agent.toml": config, "a.log": binary.Text(append(lines, `{"t":1767229200,"k":0}`)...)})
	p := start(t, s)
	p.Until("the first rows are there", func() bool { return statusOf(t, s).Total.Out > 0 })
	p.Kill()
	drain(t, s)
	rows := s.Finished(t, "out")
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(rows)))); len(rows) != keys || distinct != keys {
		t.Errorf("there are %d rows, of which %d differ; want %d", len(rows), distinct, keys)
	}
}

func TestARotatedFileDoesNotLetTheOthersRunAhead(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": fromFiles + count + toFiles})
	for round := range 3 {
		for second := 300 * round; second < 300*(round+1); second += 10 {
			s.Append(t, "a.log", binary.Text(at(second, 1)))
			s.Append(t, "b.log", binary.Text(at(second, 10)))
		}
		drain(t, s, "--fail-on-dead-letters")
		if round == 0 {
			must(t, os.Rename(filepath.Join(s.Dir, "a.log"), filepath.Join(s.Dir, "a.log.1")))
		}
	}
	binary.WantText(t, drain(t, s).Stderr(), "--close-windows")
	drain(t, s, "--close-windows")
	binary.SameLines(t, "the rows", sums(s.Finished(t, "out")), slices.Repeat([]string{"66"}, 15))
}

func TestTheRowsOfAJoinAreNotLateForACountBehindIt(t *testing.T) {
	t.Parallel()
	join := `interceptors.join = { type = "reduce", group_by = ["body.k"], max_events = 2, timeout = "2m", event_time = "body.t", fields = [{ set = "body", merge = "body" }] }` + "\n"
	var lines []string
	for second := 0; second < 600; second += 10 {
		unanswered := fmt.Sprintf(`{"t":%d,"k":"alone %d","n":1}`, 1_767_225_600+second, second)
		half := fmt.Sprintf(`{"t":%d,"k":%d,"n":10}`, 1_767_225_600+second, second)
		lines = append(lines, unanswered, half, half)
	}
	config := strings.Replace(fromFiles, "['f']", "['join', 'f']", 1) + join + count + toFiles
	s := binary.In(t, map[string]string{"agent.toml": config, "a.log": binary.Text(lines...)})
	drain(t, s, "--close-windows", "--fail-on-dead-letters")
	binary.SameLines(t, "the rows", sums(s.Finished(t, "out")), slices.Repeat([]string{"66"}, 10))
}
