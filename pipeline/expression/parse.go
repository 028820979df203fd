package expression

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

var (
	// token is a string, a comment, a word or number, or any other character. What is not closed runs to the end.
	token = regexp.MustCompile(`^(?s:"(\\.|[^"\\])*"?|'(\\.|[^'\\])*'?|` + "`[^`]*`?" + `|//[^\n]*|/\*.*?(\*/|$)|[\pL\pN_$]+|.)`)
	// logstashField is [a][b]. oneElementList is what looks like it, but is not.
	logstashField  = regexp.MustCompile(`^\[[\pL_@][^\[\]"'(),\s]*\](\[[^\[\]"'(),]+\])*`)
	oneElementList = regexp.MustCompile(`^\[((true|false|nil|null)\]|(body|headers)\??\.)`)

	wordOperators = []string{"and", "or", "not", "in", "matches", "contains", "startsWith", "endsWith", "if", "else"}
)

// parse returns the tree of the source.
func (c *compiler) parse() ast.Node {
	readable := c.standIn()
	if c.err != nil {
		return nil
	}
	tree, err := parser.Parse(readable)
	if err == nil {
		return tree.Node
	}
	syntax := &file.Error{Message: err.Error()}
	errors.As(err, &syntax)
	c.syntaxMistake(syntax)
	return nil
}

// standIn returns the source with a name in place of each operand that the parser cannot read: a field in Logstash's
// notation, and an integer above the greatest int64. The name is as long as the operand, so columns stay right.
// The @ of a name such as body.@timestamp is hidden too.
func (c *compiler) standIn() string {
	c.standIns = map[int]string{}
	var out strings.Builder
	rest := string(c.source)
	previous := ""
	afterOperand := false
	for at := 0; rest != ""; {
		next := token.FindString(rest)
		if next == "[" && !afterOperand && previous != "." && !oneElementList.MatchString(rest) && logstashField.MatchString(rest) {
			next = logstashField.FindString(rest)
		}
		rest = rest[len(next):]
		length := utf8.RuneCountInString(next)
		switch {
		case next[0] == '[' && length > 1, isUnsigned(next) && previous != "." && !strings.HasPrefix(rest, "."):
			c.standIns[at] = next
			out.WriteString(strings.Repeat("_", length-1) + " ")
		case next == "@" && previous == ".":
			out.WriteByte('_')
		default:
			out.WriteString(next)
		}
		at += length
		if strings.TrimSpace(next) != "" && !strings.HasPrefix(next, "//") && !strings.HasPrefix(next, "/*") {
			afterOperand = endsOperand(next) && (previous == "." || !slices.Contains(wordOperators, next))
			previous = next
		}
	}
	return out.String()
}

func isUnsigned(word string) bool {
	n, err := strconv.ParseUint(word, 10, 64)
	return err == nil && n >= 1<<63
}

func endsOperand(token string) bool {
	last, _ := utf8.DecodeLastRuneInString(token)
	return unicode.IsLetter(last) || unicode.IsNumber(last) || strings.ContainsRune("_$#)]}\"'`", last)
}

// foreignSyntax is what other languages write, as it looks from the character before the one that the parser refuses.
var foreignSyntax = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^.?[=!]~`), "write matches, or not matches, with the pattern in backquotes: body.path matches `^/api`"},
	{regexp.MustCompile(`^.?=`), "compare with == or !="},
	{regexp.MustCompile(`^.?<>`), "write != for not equal"},
	{regexp.MustCompile(`^.?/`), "put a pattern in backquotes, and a text in quotes"},
	{regexp.MustCompile(`^.?(AND|OR|NOT|IN)\b`), "write and, or, not and in in lower case"},
	{regexp.MustCompile(`^.?&`), "write && for and"},
	{regexp.MustCompile(`^.?\.\d`), "write an element of a list as in body.tags[0]"},
	{regexp.MustCompile(`^.?(\.[\pL_]|%\{|@)`), "write a field as body.name, and a header as headers.name"},
	{regexp.MustCompile(`^.?[“”‘’]`), "use straight quotes"},
}

func (c *compiler) syntaxMistake(syntax *file.Error) {
	at := min(max(syntax.From, 0), len(c.source))
	switch message := syntax.Message; {
	case strings.Contains(message, "escape"):
		c.mistake(at, "a backslash in quotes starts an escape; double it, or put the text in backquotes, as in `\\d+`")
		return
	case strings.Contains(message, "not terminated"):
		c.mistake(at, "a quote is not closed")
		return
	case strings.Contains(message, "EOF"), strings.Contains(message, "unexpected end"):
		c.mistake(len(c.source), "the expression ends too early; is a value or a closing bracket missing?")
		return
	case strings.Contains(message, "integer literal"):
		c.mistake(at, "the integer does not fit in 64 bits")
		return
	}
	for _, foreign := range foreignSyntax {
		if foreign.pattern.MatchString(string(c.source[max(at-1, 0):])) {
			c.mistake(at, "%s", foreign.advice)
			return
		}
	}
	if c.mayHoldKey(at) {
		c.mistake(at, "this is not valid here; if a key has quotes or backslashes, put it in backquotes")
		return
	}
	if strings.Contains(syntax.Message, "String(") {
		c.mistake(at, "an operator or a comma is missing before this text")
		return
	}
	c.mistake(at, "%s", syntax.Message)
}
