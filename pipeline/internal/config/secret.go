package config

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// secretFile is the table { file = "path" }, which may stand wherever text may.
type secretFile struct {
	File pipeline.Path `toml:"file,required" watch:"true"`
}

type secretText struct {
	text string
	err  error
}

// isSecretFile reports whether a TOML value is { file = "path" } and nothing more.
func isSecretFile(value any) bool {
	entries, _ := value.(map[string]any)
	for key, path := range entries {
		_, isString := path.(string)
		return len(entries) == 1 && isString && strings.EqualFold(key, "file")
	}
	return false
}

// takesText reports whether a key holds free text, as against a number, a path or a choice.
func takesText(target reflect.Value, tag reflect.StructTag) bool {
	if target.Type() == reflect.TypeFor[pipeline.Path]() || tag.Get("enum") != "" {
		return false
	}
	return target.Kind() == reflect.String || isText(target)
}

// readSecret returns the text of the file that n names, or reports why it cannot.
func (t *table) readSecret(n node, key string) (text string, ok bool) {
	var from secretFile
	t.set(reflect.ValueOf(&from).Elem(), n, key, "")
	path := string(from.File)
	switch {
	case path == "":
		return "", false
	case t.doc.decodeOnly:
		return "unread", true
	}
	secret := t.doc.secrets.get(path, func() secretText {
		text, err := t.doc.readSecretFile(path)
		text = string(format.TrimBOM([]byte(text)))
		return secretText{strings.TrimRight(text, "\r\n"), err}
	})
	if t.doc.offline != nil && whyUnreadable(secret.err) != nil {
		t.doc.standIns = append(t.doc.standIns, path)
		t.noteStandIns(key)
		return standIn, true
	}
	if secret.err != nil {
		t.reportKeyAt(n.path, key, secret.err)
		t.state.incomplete = true // or the component's Check would complain of other keys for the missing secret
		return "", false
	}
	t.hide(secret.text, pipeline.Secret("").String())
	return secret.text, t.doc.grow(len(secret.text))
}

var (
	// addressWithSecrets matches a URL, and a host and port that follow a user.
	addressWithSecrets = regexp.MustCompile(`^\S*://|@[^\s@]+:\d`)
	// plainURL matches one that has only a scheme and a host.
	plainURL = regexp.MustCompile(`^[\w+.-]+://[\w.:,\[\]-]*/?$`)
	scheme   = regexp.MustCompile(`^[\w+.-]+://`)
)

// hideAddress keeps a URL out of messages, since its user, path or query may be a secret. Only the scheme stays:
// in a malformed URL, a part of the password can pass for the host.
func (t *table) hideAddress(text string) {
	if addressWithSecrets.MatchString(text) && !plainURL.MatchString(text) {
		t.hide(text, scheme.FindString(text)+"…")
	}
}

// hiddenText is a value that no message may show, and what stands for it there.
type hiddenText struct{ text, shown string }

func (t *table) hide(text, shown string) {
	t.state.hidden = append(t.state.hidden, hiddenText{text, shown})
}

// minBareSecret is the length from which a secret is looked for outside quotes too. A shorter one is found in any text.
const minBareSecret = 4

// quotation matches what %q writes.
var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// redact takes the hidden values out of a message, which may quote one whole, or one item of a list with commas.
func (t *table) redact(message string) string {
	quotable := map[string]string{}
	for _, h := range t.state.hidden {
		quotable[strings.TrimSpace(h.text)] = h.shown
		for item := range strings.SplitSeq(h.text, ",") {
			quotable[strings.TrimSpace(item)] = h.shown
		}
	}
	message = quotation.ReplaceAllStringFunc(message, func(quoted string) string {
		text, _ := strconv.Unquote(quoted) // stray quotation marks give no text
		if shown, hidden := quotable[strings.TrimSpace(text)]; hidden && text != "" {
			return strconv.Quote(shown)
		}
		return quoted
	})
	for _, h := range t.state.hidden {
		if len(h.text) >= minBareSecret {
			message = strings.ReplaceAll(message, h.text, h.shown)
		}
	}
	return message
}
