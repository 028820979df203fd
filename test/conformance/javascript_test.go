//go:build integration

package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const javaScriptEditor = `import { parseJSON, replaceField, stringifyJSON } from "sluice";
const recurse = (depth) => recurse(depth + 1) + 1;
export default function (event) {
  const action = event.header("do");
  if (action === "print") event.body = stringifyJSON({ ...parseJSON(event.body), seen: true });
  if (action === "replace") event.body = replaceField(event.body, event.header("arg"), 2n ** 63n);
  if (action === "recurse") recurse(0);
  if (action === "hoard") for (const all = []; ; ) all.push(new Uint8Array(1 << 20));
  if (action === "contains") event.body = event.contains(event.header("arg"));
  if (action === "field") event.body = event.field(event.header("arg"))?.text ?? "none";
  if (action === "edit") {
    event.body = '{"n":1.5}';
    for (const value of [1, event.field("n").value, 2 ** 53, -0]) event.setHeader("n" + value, value);
    event.setHeader("gone", 2);
    event.removeHeader("gone");
    event.body = [event.header("gone"), ...event.headers().keys()].join();
  }
}`

// These are the promises that only the JavaScript SDK has to make.
func TestJavaScript(t *testing.T) {
	s := binary.In(t, nil)
	s.Run(t, 0, "filter", "new", "--lang", "javascript", ".")
	build := func(code int, source string) string {
		must(t, os.WriteFile(filepath.Join(s.Dir, "filter.js"), []byte(source), 0o600))
		return s.Run(t, code, "filter", "build").Stderr()
	}
	for _, mistake := range []string{"let = = 1;", "event.body = /[z-a]/.source;"} {
		if output := build(1, "export default (event) => {\n"+mistake+"\n};"); !strings.Contains(output, "filter.js:2:") {
			t.Errorf("%s gives %q", mistake, output)
		}
	}
	build(0, javaScriptEditor)

	const members = `"id":18446744073709551615,"n":-9007199254740993,"s":"é` + "\xff\xed\xb2\x80\xc0\x80\xf4\x90\x80\x80\""
	h := open(t, filepath.Join(s.Dir, "filter.wasm"), settings{"MemoryLimit": 32 << 20})
	expect(t, h.run(
		event{"print", "", "{" + members + "}"},
		event{"print", "", "not JSON"},
		event{"recurse", "", ""},
		event{"hoard", "", ""},
		event{"print", "", `{"lone":"\udc80"}`},
		event{"replace", "a.1", "{" + members + `, "a": [1.50, {} ]}`},
		event{"replace", "absent", "{ }"},
		event{"contains", "ab", "aaab"},
		event{"contains", "ab", "aaa"},
		event{"contains", "b", missing},
	),
		"{"+members+`,"seen":true}`,
		"{\"lone\":\"\ufffd\",\"seen\":true}",
		"{"+members+`, "a": [1.50, 9223372036854775808 ]}`,
		"{ }",
		"true", "false", "false",
		"failed: (filter.js:5)",
		"failed: at recurse (filter.js:2)",
		"failed: memory_limit",
	)

	// event.field reads a body in place: it must stop at the body's end, and leave the next event as it was.
	expect(t, h.run(
		event{"field", "a", `{"a":12`},
		event{"field", "", `34`},
		event{"field", "a", `{"a":"open`},
		event{"field", "é.0", `{"\u00e9":["é\n"]}`},
		event{"field", "\xff", "{\"\xff\":\"\xfe\"}"},
		event{"field", "", ""},
		event{"field", "", missing},
		event{"edit", "", `{"n":7}`},
	),
		"12", "34", "none", "é\n", "\xfe", "none", "none",
		",do,arg,n1,n1.5,n9007199254740992,n0 n0=0 n1.5=1.5 n1=1 n9007199254740992=9007199254740992",
	)
}
