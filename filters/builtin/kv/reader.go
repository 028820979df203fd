package kv

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

var (
	unparsed = []byte(field.Unparsed)
	trueText = []byte("true")
)

// reader makes an object of a text. It keeps its buffers from one text to the next.
type reader struct {
	*parser
	text    []byte
	items   []item
	words   []byte // those that are kept as text
	scratch []byte // the keys and values that differ from the text
	names   field.Name
	object  *field.Object
}

func (r *reader) read(text []byte) error {
	r.text = format.TrimBOM(text)
	if r.URLDecode {
		r.text = bytes.TrimPrefix(r.text, []byte("?"))
	}
	r.words = r.words[:0]
	r.scratch = r.scratch[:0]
	r.object.Reset()
	if err := r.scan(); err != nil {
		return err
	}
	wordsAreKeys := r.Words == "keys" || r.Words == "auto" && r.wordsLookLikeKeys()
	wordsEnd := -1 // of the item before, if that went into words
	for i := range r.items {
		it := &r.items[i]
		key := r.key(&it.key)
		if len(key) > 0 && (it.isPair || wordsAreKeys) {
			r.addItem(key, it)
			wordsEnd = -1
			continue
		}
		start := it.key.start
		if wordsEnd >= 0 {
			start = wordsEnd
		} else if len(r.words) > 0 {
			r.words = append(r.words, ' ')
		}
		wordsEnd = max(it.key.end, it.value.end)
		r.words = append(r.words, r.text[start:wordsEnd]...)
	}
	if len(r.words) > 0 && r.wants(unparsed) {
		r.add(unparsed, r.words, field.String)
	}
	return nil
}

func (r *reader) scan() error {
	r.items = r.items[:0]
	s := scanner{syntax: r.syntax, text: r.text}
	wordsContinue := r.Words == "value"
	for s.more() {
		if len(r.items) == field.MaxFields {
			return field.ErrTooManyFields
		}
		n := len(r.items)
		r.items = append(r.items, item{})
		it := &r.items[n]
		s.read(it)
		if wordsContinue && n > 0 && !it.isPair && r.items[n-1].continueValue(it.key) {
			r.items = r.items[:n]
		}
	}
	return nil
}

// continueValue makes a word part of the item's value, unless there is none or it is enclosed.
func (it *item) continueValue(word token) bool {
	if !it.isPair || it.value.enclosed {
		return false
	}
	if it.value.start == it.value.end {
		it.value.start = word.start
	}
	it.value.end = word.end
	return true
}

// wordsLookLikeKeys tells flags, as in `level=info retry`, from a time or a sentence that would make a field of each word.
func (r *reader) wordsLookLikeKeys() bool {
	hasPair := false
	for i := range r.items {
		it := &r.items[i]
		if it.isPair {
			hasPair = true
		} else if !isIdentifier(r.text[it.key.start:it.key.end]) {
			return false
		}
	}
	return hasPair || !r.syntax.blanksSeparate
}

func isIdentifier(word []byte) bool {
	for i, c := range string(word) {
		inner := c == '-' || c == '.' && i < len(word)-1 || unicode.IsDigit(c)
		if c != '_' && !unicode.IsLetter(c) && (i == 0 || !inner) {
			return false
		}
	}
	return true
}

func (r *reader) key(t *token) []byte {
	key := r.content(t, r.TrimKey)
	if !r.LowercaseKeys {
		return key
	}
	return r.rewrite(key, appendLower)
}

// content returns what a token stands for, less the characters to trim.
func (r *reader) content(t *token, trim string) []byte {
	text := r.text[t.start:t.end]
	if t.enclosed {
		quoted := text[0] == text[len(text)-1]
		text = text[1 : len(text)-1]
		if quoted && r.Escapes && bytes.IndexByte(text, '\\') >= 0 {
			text = r.rewrite(text, appendUnescaped)
		}
	}
	if trim != "" {
		text = bytes.Trim(text, trim)
	}
	if r.URLDecode {
		text = r.rewrite(text, appendURLDecoded)
	}
	return text
}

// rewrite returns a changed copy of text, which is valid until the next read.
func (r *reader) rewrite(text []byte, appendChanged func(dst, text []byte) []byte) []byte {
	start := len(r.scratch)
	r.scratch = appendChanged(r.scratch, text)
	return slices.Clip(r.scratch[start:])
}

func (r *reader) wants(key []byte) bool {
	if len(r.excluded) > 0 && r.excluded[string(key)] {
		return false
	}
	return len(r.included) == 0 || r.included[string(key)]
}

func (r *reader) addItem(key []byte, it *item) {
	switch {
	case !r.wants(key):
	case it.isPair:
		r.add(key, r.content(&it.value, r.TrimValue), r.Convert[string(key)])
	default:
		r.add(key, trueText, field.Bool)
	}
}

func (r *reader) add(key, value []byte, as field.Type) {
	if r.Prefix != "" {
		start := len(r.scratch)
		r.scratch = append(r.scratch, r.Prefix...)
		r.scratch = append(r.scratch, key...)
		key = r.scratch[start:]
	}
	if r.NestKeys && r.splitAtDots(key) {
		r.object.Add(value, as, r.names...)
	} else {
		r.object.Add(value, as, key)
	}
}

// splitAtDots sets names to the parts of a key, and reports whether they make a path.
func (r *reader) splitAtDots(key []byte) bool {
	r.names = r.names[:0]
	for name := range bytes.SplitSeq(key, []byte(".")) {
		if len(name) == 0 || len(r.names) == document.MaxPathDepth {
			return false
		}
		r.names = append(r.names, name)
	}
	return true
}
