package pipeline

import (
	"regexp"
	"strings"
)

var (
	privateMarks = strings.NewReplacer("‹", "<", "›", ">")
	// A text that was cut short may lack the closing mark.
	privateText = regexp.MustCompile(`‹[^›]*›?`)
)

// Private marks a part of an error's text that may hold some of an event: what a filter or a server said, or a
// name that was made from headers. The agent's owner sees it between ‹ and ›, in logs, dead letters and commands.
// Reporters never get it. The marks are part of the text, so they survive any wrapping of the error.
func Private(text string) string { return "‹" + privateMarks.Replace(text) + "›" }

// Public returns text without the parts that [Private] has marked.
func Public(text string) string { return privateText.ReplaceAllLiteralString(text, "(see the log)") }
