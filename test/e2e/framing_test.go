//go:build integration

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const framingKills = 25

// framed returns a shell whose agent has a source with these keys, a file channel, and a file sink that writes JSON.
func framed(t *testing.T, keys string) binary.Shell {
	return binary.In(t, map[string]string{"agent.toml": `
		sources.logs = { ` + keys + `, channels = "c", batch_size = 50, poll_interval = "5ms" }
		channels.c = { type = "file" }
		sinks.out = { type = "file", channel = "c", path = "out", format = "json", batch_size = 70 }`})
}

// killWhileGrowing writes a file in parts that end anywhere, and kills an agent after each.
func killWhileGrowing(t *testing.T, s binary.Shell, path, content string) {
	random := rand.New(rand.NewPCG(7, 7))
	for life := range framingKills {
		s.Append(t, path, content[len(content)*life/framingKills:len(content)*(life+1)/framingKills])
		killSoon(t, s, random)
	}
}

func killSoon(t *testing.T, s binary.Shell, random *rand.Rand) {
	p := s.Start(t, "run", "agent.toml")
	p.AwaitLog("the agent is running")
	time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond)))) // not a wait: it picks the moment
	p.Kill()
}

// drained lets a last run finish, and returns the bodies that the sink has written, by their header "stream".
func drained(t *testing.T, s binary.Shell) map[string][]string {
	s.Run(t, 0, "run", "agent.toml", "--drain")
	bodies := map[string][]string{}
	for _, line := range s.Finished(t, "out") {
		var event struct {
			Headers map[string]string
			Body    string
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("%v in %.200q", err, line)
		}
		stream := event.Headers["stream"]
		bodies[stream] = append(bodies[stream], event.Body)
	}
	return bodies
}

// interleavedLog returns a container's log in which each stream has split lines and traces, and their events.
// In its middle third, stderr is silent in the middle of a line.
func interleavedLog(entry func(stream, text string, whole bool) string) (log string, events map[string][]string) {
	random := rand.New(rand.NewPCG(3, 3))
	events = map[string][]string{}
	entries := map[string][]string{}
	for stream, count := range map[string]int{"stdout": 9000, "stderr": 3000} {
		for i := range count {
			event := fmt.Sprintf("%s event %d", stream, i) + strings.Repeat("\n\tat some.where(Else.java)", i%4)
			events[stream] = append(events[stream], event)
			for line := range strings.SplitSeq(event, "\n") {
				entries[stream] = append(entries[stream], entry(stream, line[:5], false), entry(stream, line[5:], true))
			}
		}
	}
	var all strings.Builder
	take := func(stream string) {
		if len(entries[stream]) > 0 {
			all.WriteString(entries[stream][0])
			entries[stream] = entries[stream][1:]
		}
	}
	third := len(entries["stdout"]) / 3
	for len(entries["stdout"])+len(entries["stderr"]) > 0 {
		silent := len(entries["stdout"])/third == 1 && len(entries["stderr"])%2 == 1
		if silent || random.IntN(3) > 0 {
			take("stdout")
		} else {
			take("stderr")
		}
	}
	return all.String(), events
}

func criEntry(stream, text string, whole bool) string {
	tag := "P"
	if whole {
		tag = "F"
	}
	return fmt.Sprintf("2026-01-02T03:04:05.678901234Z %s %s %s\n", stream, tag, text)
}

func dockerEntry(stream, text string, whole bool) string {
	if whole {
		text += "\n"
	}
	return fmt.Sprintf(`{"log":%q,"stream":%q,"time":"2026-01-02T03:04:05.678901234Z"}`+"\n", text, stream)
}

func TestKillsLeaveEachEventOfInterleavedStreamsWholeAndOnce(t *testing.T) {
	for name, entry := range map[string]func(string, string, bool) string{"cri": criEntry, "docker": dockerEntry} {
		t.Run(name, func(t *testing.T) {
			s := framed(t, `type = "taildir", paths = "*.log", format = "container", rotate_wait = "10ms", `+
				`multiline = { preset = "java", timeout = "1h" }`)
			log, want := interleavedLog(entry)
			killWhileGrowing(t, s, "a.log", log)
			got := drained(t, s)
			binary.SameLines(t, "stdout", got["stdout"], want["stdout"])
			binary.SameLines(t, "stderr", got["stderr"], want["stderr"])
		})
	}
}

func TestKillsLeaveLinesThatSpanRotationsWholeAndOnce(t *testing.T) {
	s := framed(t, `type = "taildir", paths = "*.log", format = "container"`)
	random := rand.New(rand.NewPCG(7, 7))
	var want []string
	for life := range framingKills {
		line := fmt.Sprint("line ", life)
		want = append(want, line+" goes on")
		s.Append(t, "a.log", criEntry("stderr", line, true)+criEntry("stdout", line, false))
		p := s.Start(t, "run", "agent.toml")
		p.Until("the file is read", func() bool { return written(s, line+`"`) })
		if err := os.Rename(filepath.Join(s.Dir, "a.log"), filepath.Join(s.Dir, fmt.Sprint("a.log.", life))); err != nil {
			t.Fatal(err)
		}
		s.Append(t, "a.log", criEntry("stdout", " goes on", true))
		time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond)))) // not a wait: it picks the moment
		p.Kill()
	}
	binary.SameLines(t, "stdout", drained(t, s)["stdout"], want)
}

// written reports whether one of the sink's files has some text.
func written(s binary.Shell, text string) bool {
	paths, _ := filepath.Glob(filepath.Join(s.Dir, "out", "*"))
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := os.ReadFile(path) // it may have just been renamed
		return bytes.Contains(content, []byte(text))
	})
}

func TestAKillBetweenDockersPiecesLosesNoHalf(t *testing.T) {
	s := framed(t, `type = "taildir", paths = "*.log", format = "container"`)
	line := strings.Repeat("0123456789", 1700)
	s.Append(t, "a.log", dockerEntry("stderr", "before", true)+dockerEntry("stdout", line[:16<<10], false)+dockerEntry("stderr", "between", true))
	p := s.Start(t, "run", "agent.toml")
	p.Until("the position moves", func() bool { return furthest(s) > 0 })
	p.Kill()
	s.Append(t, "a.log", dockerEntry("stdout", line[16<<10:], true))
	got := drained(t, s)
	binary.SameLines(t, "the events", slices.Concat(got["stderr"], got["stdout"]), []string{"before", "between", line})
}

// table returns a CSV file whose records have two lines each, and their events.
func table(records int) (file string, events []string) {
	var all strings.Builder
	all.WriteString("People\r\nid,name,note\r\n")
	for i := range records {
		fmt.Fprintf(&all, "%d,\"Doe, J.\",\"first line\r\nsecond \"\"quoted\"\" line\"\r\n", i)
		events = append(events, fmt.Sprintf(`{"id":"%d","name":"Doe, J.","note":"first line\nsecond \"quoted\" line"}`, i))
	}
	return all.String(), events
}

func TestKillsLeaveEachCSVRecordNamedAndOnce(t *testing.T) {
	s := framed(t, `type = "taildir", paths = "*.csv", format = "csv"`)
	file, want := table(20_000)
	killWhileGrowing(t, s, "a.csv", file)
	binary.SameLines(t, "the records", drained(t, s)[""], want)
}

func TestKillsInACompressedCSVFileLeaveEachRecordNamedAndOnce(t *testing.T) {
	file, want := table(50_000)
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write([]byte(file)) // a buffer takes all
	_ = writer.Close()
	for name, keys := range map[string]string{
		"taildir":  `type = "taildir", paths = "in/*"`,
		"spooldir": `type = "spooldir", path = "in", min_age = "0s"`,
	} {
		t.Run(name, func(t *testing.T) {
			s := framed(t, keys+`, format = "csv"`)
			s.Append(t, "in/a.csv.gz", compressed.String())
			random := rand.New(rand.NewPCG(7, 7))
			for range 10 {
				killSoon(t, s, random)
			}
			binary.SameLines(t, "the records", drained(t, s)[""], want)
		})
	}
}
