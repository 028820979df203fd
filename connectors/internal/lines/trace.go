package lines

import (
	"bytes"
	"slices"
)

// trace follows the lines of a stack trace for the presets of [Multiline]. The zero value is outside any trace.
//
// An exception's message is free text of any number of lines. Such lines are held in doubt until a frame follows,
// so that a log which merely names an exception keeps its later lines apart.
type trace struct {
	part tracePart
	// logged says that the trace began under a log record, so the program's other lines look like records too.
	logged bool
}

type tracePart int

const (
	outside tracePart = iota
	javaMessage
	javaFrames
	pythonFrames
	pythonGroup
	pythonMessage
	pythonLink // a sentence that announces an exception, as between two chained ones
	goMessage
	goFrames
)

// recordHead is how far into a log record its level is looked for.
const recordHead = 160

var (
	// logRecord matches a line that starts with a date, a time, a level, or a JSON object with either.
	logRecord = mustCompile(`^(\x1b\[[\d;]*m)*\[?(` +
		`\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\w{2,3}[-/.]\d{2}|\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d\d?,? \d|[IWEF]\d{4} \d|` +
		`(TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL)\b|(time|ts|level)=|` +
		`\{"(@?timestamp|time|ts|level|severity|msg|message)"|[\w-]+\] +[A-Z]{4,5} )`)
	// otherRecord matches the records of logs that start in another way, as access logs do: with an address, a JSON
	// object, a time in brackets or after a prefix, an HTTP request, or a level that is set apart.
	otherRecord = mustCompile(`^(\d{1,3}(\.\d{1,3}){3}\b|\{".*\}$|[\w.\[\]-]+[ |:-]+\d{4}-\d\d-\d\d[T ]\d\d:|` +
		`(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /)|` +
		`^\S.{0,160}(\[\w[\w/ :.,+-]*\d\d:\d\d:\d\d[\w .,:+-]*\]|"[A-Z]+ /\S* HTTP/\d)|` +
		`^(\S.{0,60}?)?([\[:]|[-|] |level=)(DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL)\b`)
	errorLevel = mustCompile(`\b(WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL)\b`)

	javaException = mustCompile(`^([a-z_][\w$]*\.)+[A-Z][\w$]*(:|$)|^[A-Z][\w$]*(Exception|Error|\$[A-Z]\w*)(:|$)`)
	javaFrame     = mustCompile(`^\s+(at \S|\.\.\. \d+ (more|common frames omitted))`)
	javaCause     = mustCompile(`^\s*(Caused by|Suppressed|Wrapped by): `)

	pythonPreamble  = mustCompile(`^Exception (in thread [^"].*:$|ignored )`)
	pythonException = mustCompile(`^[\pL_][\pL\d_.<>]*(:|$)`)
	pythonMember    = mustCompile(`^ +[|+]`)
	pythonChain     = mustCompile(`^(During handling of the above exception|The above exception was the direct cause)`)

	goPanic     = mustCompile(`^(panic: |fatal error: |runtime: goroutine stack exceeds |SIG[A-Z]+: )`)
	goGoroutine = mustCompile(`^(goroutine \d+ .*\]:|runtime stack:)$`)
	goFrame     = mustCompile(`^(\t|created by \S|[^\s(]\S*\([^()]*\)$|\.\.\..* elided|\[originating from |` +
		`\w+ +0x[\da-f]+$|-----$|exit status \d+$)`)
)

// next returns the role of a line that is not empty, given the event so far.
func (t *trace) next(languages []string, line, event []byte) role {
	if t.part == outside && startsLikeData(line) {
		return starts
	}
	if role, ok := t.inside(line); ok {
		return role
	}
	if slices.Contains(languages, "java") {
		if role, ok := t.javaLine(line, event); ok {
			return role
		}
	}
	if slices.Contains(languages, "python") {
		if role, ok := t.pythonLine(line, event); ok {
			return role
		}
	}
	if slices.Contains(languages, "go") {
		if role, ok := t.goLine(line); ok {
			return role
		}
	}
	return t.freeText(line)
}

// startsLikeData spares most lines of a log the patterns: no trace starts with a digit or a bracket.
func startsLikeData(line []byte) bool {
	return '0' <= line[0] && line[0] <= '9' || line[0] == '[' || line[0] == '{'
}

// inside recognizes the lines that mean something only at one place in a trace.
func (t *trace) inside(line []byte) (_ role, ok bool) {
	indented := line[0] == ' ' || line[0] == '\t'
	switch t.part {
	case pythonFrames, pythonLink:
		if !indented && pythonException.matches(line) && !logRecord.matches(line) {
			t.part = pythonMessage
			return continues, true
		}
		return continues, indented && t.part == pythonFrames
	case pythonGroup:
		return continues, pythonMember.matches(line) && !startsPythonGroup(line)
	case goMessage:
		return continues, line[0] == '\t' || hasPrefix(line, "[signal ") || hasPrefix(line, "fatal error: ")
	case goFrames:
		return continues, goFrame.matches(line)
	}
	return starts, false
}

func (t *trace) javaLine(line, event []byte) (_ role, ok bool) {
	switch {
	case javaFrame.matches(line):
		t.part = javaFrames
		return continues, true
	case javaCause.matches(line):
		t.part = javaMessage
		return continues, true
	case hasPrefix(line, `Exception in thread "`):
		return t.begin(javaMessage, false), true
	case t.part != javaMessage && t.part != goMessage && javaException.matches(line):
		return t.begin(javaMessage, t.followsError(event)), true
	}
	return starts, false
}

func (t *trace) pythonLine(line, event []byte) (_ role, ok bool) {
	part := pythonFrames
	switch {
	case pythonChain.matches(line):
		t.part = pythonLink
		return continues, true
	case pythonPreamble.matches(line):
		return t.begin(pythonLink, false), true
	case startsPythonGroup(line):
		part = pythonGroup
	case !hasPrefix(line, "Traceback (most recent call last):"):
		return starts, false
	}
	if t.part == pythonLink {
		t.part = part
		return continues, true
	}
	return t.begin(part, t.followsError(event)), true
}

func startsPythonGroup(line []byte) bool { return hasPrefix(line, "  + Exception Group Traceback") }

func (t *trace) goLine(line []byte) (_ role, ok bool) {
	switch {
	case goPanic.matches(line):
		return t.begin(goMessage, false), true
	case goGoroutine.matches(line):
		t.part = goFrames
		return continues, true
	}
	return starts, false
}

// freeText returns the role of a line that no language has a meaning for.
func (t *trace) freeText(line []byte) role {
	inMessage := t.part == javaMessage || t.part == pythonMessage || t.part == pythonGroup || t.part == goMessage
	switch {
	case !inMessage:
	case logRecord.matches(line):
		if t.part == pythonMessage { // nothing else marks the end of its message
			*t = trace{}
			return startsAfterAll
		}
	case t.part == pythonMessage && otherRecord.matches(line):
	case t.part == pythonMessage && t.logged:
		return continues
	default:
		return mayContinue
	}
	*t = trace{}
	return starts
}

// begin starts a trace, either under the log record before it or as a new event.
func (t *trace) begin(part tracePart, logged bool) role {
	*t = trace{part, logged}
	if logged {
		return continues
	}
	return starts
}

// followsError reports whether the event so far is the record of an error, under which a logger prints its trace.
func (t *trace) followsError(event []byte) bool {
	return t.part == outside && errorLevel.matches(event[:min(len(event), recordHead)])
}

func hasPrefix(line []byte, prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
