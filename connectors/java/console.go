package java

import (
	"bytes"
	"context"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// maxLine is the most that is logged of a line.
	maxLine = 1024
	// keptLines is how many of the JVM's own lines go into the error when it ends.
	keptLines = 3
)

// console takes a JVM's standard output and error, and logs each line as that of the component that wrote it.
type console struct {
	mu       sync.Mutex
	fallback *slog.Logger
	logs     map[int]*slog.Logger // by plugin
	line     []byte
	own      []string // the last lines that came from the JVM itself
}

func newConsole(fallback *slog.Logger) *console {
	return &console{fallback: fallback, logs: map[int]*slog.Logger{}}
}

func (c *console) attach(plugin int, log *slog.Logger) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logs[plugin] = log
}

func (c *console) detach(plugin int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.logs, plugin)
}

func (c *console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for part := range bytes.Lines(text) {
		c.line = append(c.line, part[:min(len(part), maxLine-len(c.line))]...)
		if part[len(part)-1] == '\n' {
			c.log(strings.TrimRight(string(c.line), "\r\n"))
			c.line = c.line[:0]
		}
	}
	return len(text), nil
}

var (
	// fromPlugin matches what Log.java and the logging configs put before a line.
	fromPlugin = regexp.MustCompile(`^@(\d+) (?:(TRACE|DEBUG|INFO|WARN|ERROR|FATAL) )?(.*)`)
	levels     = map[string]slog.Level{
		"TRACE": slog.LevelDebug, "DEBUG": slog.LevelDebug, "WARN": slog.LevelWarn, "ERROR": slog.LevelError, "FATAL": slog.LevelError,
	}
)

// log uses several messages, because the log limits each by itself. So chatter cannot crowd out an error.
func (c *console) log(line string) {
	match := fromPlugin.FindStringSubmatch(line)
	if match == nil {
		if line != "" {
			c.own = append(c.own[max(len(c.own)+1-keptLines, 0):], line)
			c.fallback.Warn("the JVM printed", "line", line)
		}
		return
	}
	plugin, _ := strconv.Atoi(match[1]) // one that is too long matches no plugin
	log := c.logs[plugin]
	if log == nil {
		log = c.fallback
	}
	level := levels[match[2]]
	switch text := match[3]; {
	case text == "":
	case strings.HasPrefix(text, "\t"):
		log.Debug("the plugin's stack trace goes on", "line", text[1:])
	case match[2] == "":
		log.Info("the plugin printed", "line", text)
	case level >= slog.LevelWarn:
		log.Log(context.Background(), level, "the plugin reported a problem", "line", text)
	default:
		log.Log(context.Background(), level, "the plugin logged", "line", text)
	}
}

// lastWords returns the end of an error about the JVM's exit. It has the JVM's own reason, such as a full heap.
func (c *console) lastWords() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	words := strings.Join(c.own, " ")
	switch {
	case words == "":
		return ""
	case strings.Contains(words, "OutOfMemoryError"):
		return ", out of memory; raise its -Xmx option: " + pipeline.Private(words)
	}
	return ": " + pipeline.Private(words)
}
