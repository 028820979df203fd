package expression

import (
	"errors"
	"regexp"
	"sync"

	"github.com/sluice-stream/sluice/pipeline/pattern"
)

// regex is a pattern that goroutines can share.
type regex struct {
	*pattern.Pattern
	matchers sync.Pool
}

func compileRegex(source string) (*regex, error) {
	p, err := pattern.Compile(source, pattern.Options{})
	if err != nil {
		return nil, err
	}
	return &regex{Pattern: p, matchers: sync.Pool{New: func() any { return p.NewMatcher() }}}, nil
}

func (r *regex) matcher() *pattern.Matcher { return r.matchers.Get().(*pattern.Matcher) }

func matches(c call) runner {
	regexOf := compiledArgument(c, 1, compileRegex)
	return func(ev *Evaluator, args []value) value {
		if args[0].isNil() || args[1].isNil() {
			return boolValue(false)
		}
		r, ok := regexOf(ev, args)
		if !ok {
			return value{}
		}
		m := r.matcher()
		defer r.matchers.Put(m)
		found, err := m.Match(args[0].text)
		if err != nil {
			return ev.fail("%w", err)
		}
		return boolValue(found)
	}
}

// regexExtract gives the first group of the first match, or the match if the pattern has no group.
func regexExtract(c call) runner {
	regexOf := compiledArgument(c, 1, compileRegex)
	return func(ev *Evaluator, args []value) value {
		r, ok := regexOf(ev, args)
		if !ok {
			return value{}
		}
		m := r.matcher()
		defer r.matchers.Put(m)
		match, err := m.Find(args[0].text, 0)
		if err != nil {
			return ev.fail("%w", err)
		}
		if match == nil {
			return value{}
		}
		return ev.optionalText(pattern.Group(args[0].text, match, min(1, len(r.Names())-1)))
	}
}

var (
	rubyGroup    = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[1-9]`)
	errRubyGroup = errors.New(`write $1 for a group in a replacement, not \1`)
)

// regexReplace reads a fixed replacement for groups. One that comes from the event stays text.
func regexReplace(c call) runner {
	type rewrite struct {
		*regex
		pieces pattern.Replacement
	}
	fixed := c.args[2].fixed
	rewriteOf := compiledArgument(c, 1, func(source string) (w rewrite, err error) {
		w.regex, err = compileRegex(source)
		if err != nil || fixed == nil {
			return w, err
		}
		replacement := string(fixed.appendText(nil))
		if rubyGroup.MatchString(replacement) {
			return w, errRubyGroup
		}
		w.pieces, err = pattern.ParseReplacement(replacement, w.Names())
		return w, err
	})
	return func(ev *Evaluator, args []value) value {
		w, ok := rewriteOf(ev, args)
		if !ok {
			return value{}
		}
		if fixed == nil {
			w.pieces = pattern.Replacement{{Text: string(ev.textOf(args[2])), Group: -1}}
		}
		return ev.replaceMatches(args[0].text, w.regex, w.pieces)
	}
}

func (ev *Evaluator) replaceMatches(text []byte, r *regex, pieces pattern.Replacement) value {
	m := r.matcher()
	defer r.matchers.Put(m)
	start := len(ev.buffer)
	copied := 0
	err := m.Each(text, func(match []int) bool {
		ev.write(text[copied:match[0]])
		copied = match[1]
		for _, piece := range pieces {
			ev.write([]byte(piece.Text))
			if piece.Group >= 0 {
				ev.write(pattern.Group(text, match, piece.Group))
			}
		}
		return ev.err == nil
	})
	if err != nil {
		return ev.fail("%w", err)
	}
	ev.write(text[copied:])
	return ev.made(textKind, start)
}
