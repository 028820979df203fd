package expression

import (
	"bytes"
	"encoding/hex"
	"sync"
	"unicode"

	"github.com/sluice-stream/sluice/pipeline/pattern"
)

// urlShape divides any text, since logs have URLs that a strict parser refuses. A path such as //a/b has no host.
const urlShape = `(?s)^(?:(?P<scheme>[a-zA-Z][a-zA-Z0-9+.-]*)://` +
	`(?:(?P<user>[^/?#:]*)(?::[^/?#]*)?@)?(?:\[(?P<host>[^\]/]*)\]|(?P<host>[^/?#:]*))(?::(?P<port>\d*))?)?` +
	`(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?$`

var urlPattern = sync.OnceValue(func() *regex {
	r, _ := compileRegex(urlShape) // the tests see to it that it compiles
	return r
})

// urlParts gives an object of the parts that a URL has. It leaves out the password.
func urlParts(ev *Evaluator, args []value) value {
	if args[0].isBlank() {
		return value{}
	}
	text := bytes.TrimSpace(args[0].text)
	shape := urlPattern()
	m := shape.matcher()
	defer shape.matchers.Put(m)
	match, err := m.Find(text, 0)
	if err != nil {
		return ev.fail("%w", err)
	}
	base := len(ev.stack)
	for i, name := range shape.Names() {
		if part := pattern.Group(text, match, i); name != "" && len(part) > 0 {
			ev.pushURLPart(name, part)
		}
	}
	return ev.popObject(base)
}

func (ev *Evaluator) pushURLPart(name string, text []byte) {
	part := textValue(text)
	switch name {
	case "scheme", "host":
		part = ev.changeCase(text, unicode.ToLower)
	case "port":
		part, _ = parseNumber(text[:min(len(text), len("65535")+1)])
	case "query":
		params := ev.queryParams(text)
		ev.stack = append(ev.stack, ev.copyText("params"), params)
	}
	ev.stack = append(ev.stack, ev.copyText(name), part)
}

// queryParams gives an object of decoded names and values. Of a name that comes twice it keeps the first value.
func (ev *Evaluator) queryParams(query []byte) value {
	base := len(ev.stack)
	seen := map[string]bool{}
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		encodedName, encoded, _ := bytes.Cut(pair, []byte("="))
		name := ev.percentDecode(encodedName, ' ')
		if len(pair) == 0 || seen[string(name.text)] {
			continue
		}
		seen[string(name.text)] = true
		if !ev.push(name) || !ev.push(ev.percentDecode(encoded, ' ')) {
			ev.stack = ev.stack[:base]
			return value{}
		}
	}
	return ev.popObject(base)
}

func urlDecode(ev *Evaluator, args []value) value { return ev.percentDecode(args[0].text, '+') }

// percentDecode keeps a % that starts no escape, and writes plus for each +.
func (ev *Evaluator) percentDecode(text []byte, plus byte) value {
	start := len(ev.buffer)
	for i := 0; i < len(text); i++ {
		decoded := [1]byte{text[i]}
		if text[i] == '+' {
			decoded[0] = plus
		}
		if text[i] == '%' && i+2 < len(text) {
			n, _ := hex.Decode(decoded[:], text[i+1:i+3])
			i += 2 * n
		}
		ev.buffer = append(ev.buffer, decoded[0])
	}
	return ev.made(textKind, start)
}
