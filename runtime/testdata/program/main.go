// Command program is a WASI filter that answers "ok N" with "child N", obeys the
// commands in other lines, and repeats the rest. Its first argument says how it
// writes: "flush" after each line, "buffer" until the end, or "slurp" all input first.
// "summarise" flushes too, and prints its other arguments at the end.
package main

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
)

var (
	out  = bufio.NewWriter(os.Stdout)
	seen int
	kept [][]byte
)

func main() {
	in := bufio.NewReader(os.Stdin)
	style := os.Args[1]
	switch style {
	case "flush", "buffer", "once":
	case "summarise":
		style = "flush"
		defer os.Stdout.WriteString(strings.Join(os.Args[2:], "\n"))
	case "slurp":
		all, _ := io.ReadAll(in)
		in = bufio.NewReader(strings.NewReader(string(all)))
	case "greet":
		os.Stdout.WriteString("hello\n")
	case "quit":
		return
	case "hang":
		time.Sleep(time.Hour)
	default:
		println("no such style")
		os.Exit(2)
	}
	defer out.Flush()
	for {
		line, err := in.ReadString('\n')
		if err != nil {
			return
		}
		seen++
		obey(line[:len(line)-1])
		if style == "flush" {
			out.Flush()
		} else if style == "once" {
			return
		}
	}
}

func say(text string) { out.WriteString(text + "\n") }

func obey(line string) {
	// An answer that is hidden in a JSON line, as "<<" and the bytes of its text in decimal.
	if _, hidden, ok := strings.Cut(line, "<<"); ok {
		hidden, _, _ = strings.Cut(hidden, ">>")
		for code := range strings.FieldsSeq(hidden) {
			n, _ := strconv.Atoi(code)
			out.WriteByte(byte(n))
		}
		say("")
		return
	}
	switch command, arg, _ := strings.Cut(line, " "); command {
	case "ok":
		say("child " + arg)
	case "say":
		say(arg)
	case "drop":
		say("")
	case "tally":
		say(strconv.Itoa(seen))
	case "args":
		say(strings.Join(os.Args, "|"))
	case "env":
		say("[" + strings.Join(os.Environ(), "|") + "]")
	case "read", "write", "list", "remove", "hold":
		say(useFile(command, arg))
	default:
		misbehave(command, line)
	}
}

func useFile(command, path string) (result string) {
	var err error
	switch command {
	case "read":
		var content []byte
		content, err = os.ReadFile(path)
		result = string(content)
	case "list":
		var entries []os.DirEntry
		entries, err = os.ReadDir(path)
		for _, entry := range entries {
			result += entry.Name() + ";"
		}
	case "write":
		result = "written"
		err = os.WriteFile(path, []byte("changed"), 0o600)
	case "remove":
		result = "removed"
		err = os.Remove(path)
	case "hold":
		var files []*os.File
		for err == nil && len(files) < 1000 {
			var file *os.File
			if file, err = os.Open(path); err == nil {
				files = append(files, file)
			}
		}
		for _, file := range files {
			file.Close()
		}
		return strconv.Itoa(len(files))
	}
	if err != nil {
		return "refused"
	}
	return result
}

func misbehave(command, line string) {
	switch command {
	case "silent":
	case "twice":
		say("one")
		say("two")
	case "panic":
		panic("boom")
	case "exit":
		say("too early")
		out.Flush()
		os.Exit(3)
	case "quit":
		out.Flush()
		os.Exit(0)
	case "spin":
		for {
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "flood":
		for block := strings.Repeat("x", 8192); ; {
			out.WriteString(block)
		}
	case "hog":
		for {
			kept = append(kept, make([]byte, 8<<20))
		}
	case "leak":
		kept = append(kept, make([]byte, 200_000))
		say("leaked")
	case "log":
		println("spinning")
		misbehave("spin", line)
	default:
		say(line)
	}
}
