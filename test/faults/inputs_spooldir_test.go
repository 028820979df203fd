//go:build integration && linux

package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const spoolKeys = "type = 'spooldir'\npath = 'spool'\n"

func TestSpooledFileThatPausesInALineIsReadWhole(t *testing.T) {
	t.Parallel()
	// The pause is in the file's time of change. The later file shows that the agent has looked at the spool since.
	shell := printingAgent(t, spoolKeys+"poll_interval = '10ms'", map[string]string{"spool/a.csv": "a,1\nb,2\nc,12", "spool/first": "first\n"})
	writer := openForAppend(t, shell, "spool/a.csv")
	setAge(t, shell, "spool/a.csv", time.Hour)
	setAge(t, shell, "spool/first", time.Minute)
	agent := shell.Start(t, "run", "agent.toml")
	awaitLine(agent, "first")
	binary.SameLines(t, "while it is open", binary.Lines(agent.Stdout()), []string{"first"})
	_, err := writer.WriteString("345\nd,4\n")
	must(t, err)
	must(t, writer.Close())
	agent.Until("the file is marked", func() bool { return exists(shell, "spool/a.csv.COMPLETED") })
	agent.Stop()
	binary.SameLines(t, "in the end", binary.Lines(agent.Stdout()), []string{"first", "a,1", "b,2", "c,12345", "d,4"})
}

func TestSpooledFileThatIsReopenedInALineIsReadWhole(t *testing.T) {
	t.Parallel()
	shell := printingAgent(t, spoolKeys+"poll_interval = '10ms'\nmin_age = '0s'", map[string]string{"spool/first": "first\n"})
	agent := shell.Start(t, "run", "agent.toml")
	awaitLine(agent, "first")
	shell.Append(t, "spool/a.csv", "a,1\nb,2\nc,12")
	for _, name := range []string{"second", "third"} { // each takes a poll or two
		shell.Append(t, "staged", name+"\n")
		setAge(t, shell, "staged", time.Hour)
		must(t, os.Rename(filepath.Join(shell.Dir, "staged"), filepath.Join(shell.Dir, "spool", name)))
		agent.Until(name+" is marked", func() bool { return exists(shell, "spool/"+name+".COMPLETED") })
	}
	shell.Append(t, "spool/a.csv", "345\nd,4\n")
	agent.Until("the file is marked", func() bool { return !exists(shell, "spool/a.csv") })
	agent.Stop()
	binary.SameLines(t, "the lines", binary.Lines(agent.Stdout()), []string{"first", "second", "third", "a,1", "b,2", "c,12345", "d,4"})
}

func TestSpoolLeavesAloneTheNamesOfUnfinishedFiles(t *testing.T) {
	t.Parallel()
	names := []string{"events.log.tmp", "a.csv.part", "b.csv.crdownload", "c.csv.filepart", ".d.csv.Xa81bQ"}
	shell := printingAgent(t, spoolKeys, map[string]string{"spool/done": "done\n"})
	for _, name := range names {
		shell.Append(t, "spool/"+name, "unfinished\n")
	}
	wantDrained(t, shell, "done")
	shell.Append(t, "spool/events.log.tmp", "finished\n")
	must(t, os.Rename(filepath.Join(shell.Dir, "spool/events.log.tmp"), filepath.Join(shell.Dir, "spool/events.log")))
	wantDrained(t, shell, "unfinished", "finished")
}

func TestSpoolKeepsAFileWhoseDeadLetterIsCut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ keys, text string }{
		"line":  {"", strings.Repeat("x", 2_000_000) + "\nshort\n"},
		"group": {"multiline = { continuation = '^ ' }", "start\n" + strings.Repeat(" at some place\n", 100_000) + "short\n"},
	} {
		t.Run(name, func(t *testing.T) {
			shell := printingAgent(t, spoolKeys+"when_done = 'delete'\n"+c.keys, map[string]string{"spool/a": c.text, "spool/b": "\n"})
			drain := shell.Start(t, "run", "agent.toml", "--drain")
			drain.Wait()
			binary.SameLines(t, "the drain", binary.Lines(drain.Stdout()), []string{"short"})
			if shell.Read(t, "spool/a.COMPLETED") != c.text || exists(shell, "spool/b") {
				t.Error("want only the file with the long event kept, whole")
			}
		})
	}
}
