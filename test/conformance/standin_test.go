//go:build integration

package conformance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// standIns are the hosts that the SDKs bring for a language's own test runner. Each script puts the conformance guest
// and a test from testdata into a new project, and runs that test.
//
// The test reads in.txt, whose lines are events: a body, and then the names and values of headers, parted by tabs.
// For each it writes a line to out.txt: the body and the header "got" of what came out, and the number of failures.
var standIns = map[string]string{
	"go":             `cp "$GUEST"/*.go "$TESTS"/main_test.go . && go test`,
	"assemblyscript": `cp "$GUEST"/*.ts "$TESTS"/filter.test.mjs . && node --test`,
	"javascript":     `npx --yes esbuild@0.28.2 "$GUEST"/filter.ts --outfile=filter.js && cp "$TESTS"/filter.test.js . && node --test`,
	"rust":           `cp "$GUEST"/src/*.rs src && cat "$TESTS"/tests.rs >>src/lib.rs && cargo test`,
	"python":         `cp "$GUEST"/filter.py "$TESTS"/test_filter.py . && python3 -m unittest`,
	"c": `cp "$GUEST"/*.[ch] . && cc -fsanitize=address,undefined -fno-sanitize-recover=all ` +
		`-Isdk *.c "$TESTS"/filter_test.c sdk/*.c sdk/testing/*.c -o filter-test && ./filter-test`,
}

func TestTheStandInsAgreeWithTheHost(t *testing.T) {
	lines := randomEvents(3000)
	for _, l := range languages {
		script, ok := standIns[l.name]
		if !ok {
			continue
		}
		t.Run(l.name, func(t *testing.T) {
			s := binary.In(t, map[string]string{"in.txt": binary.Text(lines...)})
			s.Run(t, 0, "filter", "new", "--lang", l.name, ".")
			test := exec.CommandContext(t.Context(), "sh", "-c", script)
			test.Dir = s.Dir
			test.Env = append(os.Environ(),
				"GUEST="+binary.Checkout("filters/conformance/"+l.name), "TESTS="+binary.Checkout("test/conformance/testdata/stand-in"))
			if output, err := test.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			got := binary.Lines(s.Read(t, filepath.Join(s.Dir, "out.txt")))
			if len(got) != len(lines) {
				t.Fatalf("%d answers to %d events", len(got), len(lines))
			}
			h := open(t, l.module(t, "filters/conformance/"+l.name), settings{"Params": params{"timers": true}, "Lateness": 0})
			for i, line := range lines {
				if want := h.answer(line); got[i] != want {
					t.Fatalf("event %d, %.300q:\nthe stand-in gives %.300q\nthe host gives     %.300q", i, line, got[i], want)
				}
			}
		})
	}
}

// answer returns the line of out.txt for a line of in.txt.
func (h host) answer(line string) (answer string) {
	cells := strings.Split(line, "\t")
	b := pipeline.NewBatch()
	defer b.Release()
	e := b.Add([]byte(cells[0]))
	for i := 1; i < len(cells); i += 2 {
		e.SetHeader(cells[i], []byte(cells[i+1]))
	}
	result, err := agenttest.Apply(h.t.Context(), h.Interceptor, b)
	must(h.t, err)
	for e := range b.All() {
		answer += fmt.Sprintf("%s\t%s\t", e.Body(), e.Header("got"))
	}
	return answer + strconv.Itoa(len(result.Failures))
}

// randomEvents returns lines of in.txt that use fields, state and event-time timers, in order of time.
func randomEvents(count int) (lines []string) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	long := strings.Repeat("x", 20_000) // more than any SDK offers for a first read
	for i := range count {
		now := 1_700_000_000_000 + 10*i
		action := pick("get", "put", "put", "add", "add", "delete", "scan", "clear", "times", "timer", "timer", "cancel")
		arg := pick("", "a", "ab", "b", "é", "fail", "again", "fired", long)
		body := pick("", "1", "-5", "text", "9223372036854775807", long)
		if action == "timer" {
			body = strconv.Itoa(now + 10*random.IntN(30) + 1 + random.IntN(9))
		}
		if random.IntN(2) == 0 {
			action = "field-" + pick("get", "copy", "text", "json", "remove", "types", "mix", "emit")
			action = pick(action, action, action, action, action, "is-json")
			arg = pick("a", "b", "a.b", "a.b.c", "a[0]", "a[3]", "a.1.x", "a.-1", "0", "[a][b]", `["x.y"]`, `['x.y'].z`, `x\.y`,
				"body.a", "body", "é", "old", "", "a..b", "a.")
			body = pick(`{}`, ` { } `, `[]`, `[1, {"a":2} ]`, `null`, `7`, `"a"`, ``, `text`, `{"a":1`, `{"a":01}`, `{"a":1,}`,
				`{"a":null}`, `{"a":{"b":1.50},"old":[]}`, ` { "a" : [ 1 , {"x":"]"} ] , "b" : "\u00e9\"" } `, `{"a":1,"b":2,"a":{"b":3}}`,
				`{"\u0061":{"b":null},"x.y":{"z":12345678901234567890},"é":true}`, `{"body":{"a":1},"a":2}`, `{"a":"`+long+`"}`)
		}
		lines = append(lines, strings.Join([]string{body, "do", action, "arg", arg, "timestamp", strconv.Itoa(now),
			"value", pick("1", ` {"k": [1]} `, `"q"`, `é"\`, "", "{", "null"),
			"ttl", pick("0", "50", "305"),
			"then", pick("", "", "", "", "", "fail"),
		}, "\t"))
	}
	return lines
}
