//go:build integration

package conformance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

const quotedField = ` "((?:[^"\\]|\\.)*)"`

var (
	combinedLine = regexp.MustCompile(`^([^ ]+) [^\[]*\[([^\]]*)\]` + quotedField + ` 0*(\d+) (?:-|0*(\d+))` + quotedField + quotedField)
	protocol     = regexp.MustCompile(` HTTP/.(\..)?$`)
	// The examples differ on whether a protocol with an escape in its version is one.
	escapedVersion = regexp.MustCompile(`HTTP/[^"]{0,3}\\`)
	unescaper      = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// parseSlowly is what the access-log examples do to a line of ASCII.
func parseSlowly(line string) string {
	m := combinedLine.FindStringSubmatch(line)
	if m == nil || !strings.Contains(m[3], " ") {
		return "failed: not a combined-format line"
	}
	method, target, _ := strings.Cut(m[3], " ")
	if m[5] == "" {
		m[5] = "0"
	}
	quote := func(text string) string {
		quoted, _ := json.Marshal(text)
		return strings.ReplaceAll(string(quoted), `\u0026`, "&")
	}
	field := func(text string) string { return quote(unescaper.Replace(text)) }
	return fmt.Sprintf(`{"ip":%s,"time":%s,"method":%s,"path":%s,"status":%s,"bytes":%s,"referer":%s,"agent":%s}`,
		quote(m[1]), quote(m[2]), field(method), field(protocol.ReplaceAllString(target, "")), m[4], m[5], field(m[6]), field(m[7]))
}

func TestAccessLogMatchesARegexpOnDamagedLines(t *testing.T) {
	pieces := []string{"", `"`, `\`, `\"`, `\\`, " ", "[", "]", "-", "0", ":", "/", "\t", "12345678", strings.Repeat("x", 100)}
	eachExample(t, "access-log", func(t *testing.T, module string) {
		h := open(t, module, nil)
		random := rand.New(rand.NewPCG(3, 4))
		for _, e := range accessLog(3000) {
			for range random.IntN(4) {
				at := random.IntN(len(e.body))
				e.body = e.body[:at] + pieces[random.IntN(len(pieces))] + e.body[at+random.IntN(2):]
			}
			if escapedVersion.MatchString(e.body) {
				continue
			}
			expect(t, h.run(e), parseSlowly(e.body))
			if t.Failed() {
				t.Fatalf("for the line %q", e.body)
			}
		}
	})
}
