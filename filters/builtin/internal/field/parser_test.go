package field_test

import (
	"context"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// fixed is a parser that makes the same of any text.
type fixed struct {
	Result string `toml:"result"`
	field.Parser
	failure.Policy
}

var fixedParser = pipeline.DefineInterceptor[fixed]("fixed", "")

func (f *fixed) Check(pipeline.Env) error { return f.Prepare() }

func (f *fixed) Intercept(_ context.Context, b *pipeline.Batch) error {
	return f.Each(b, func(e pipeline.Event) error {
		if _, err := f.Read(e); err != nil {
			return err
		}
		return f.Write(e, []byte(f.Result))
	})
}

type placement struct{ name, keys, in, result, want, fails string }

func checkPlacements(t *testing.T, cases []placement) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			headers := bt.H{"h": "text"}
			bt.Check(t, fixedParser, "result = '"+c.result+"'\n"+c.keys,
				bt.Case{In: c.in, InHeaders: headers, Body: c.want, Headers: headers, Fails: c.fails})
		})
	}
}

func TestAParsedBodyIsReplaced(t *testing.T) {
	checkPlacements(t, []placement{
		{"at the root", "", "text", `{"a":1}`, `{"a":1}`, ""},
		{"under a field", "to_field = 'p.q'", "text", `{"a":1}`, `{"p":{"q":{"a":1}}}`, ""},
		{"with its text", "text_field = '[event][original]'", "\"\xff", `{"event":{"id":1}}`, "{\"event\":{\"id\":1,\"original\":\"\\\"\uFFFD\"}}", ""},
		{"with its text, under a field", "text_field = 'm'\nto_field = 'p'", "text", `[1]`, `{"p":[1],"m":"text"}`, ""},
		{"its text meets a field", "text_field = 'm'", "text", `{"m":"part"}`, `{"m":["text","part"]}`, ""},
		{"a field overwrites its text", "text_field = 'm'\noverwrite = true", "text", `{"m":"part"}`, `{"m":"part"}`, ""},
		{"no object", "", "text", `[1]`, "", "set to_field"},
	})
}

func TestAClashLosesNothingUnasked(t *testing.T) {
	const keys = "from_header = 'h'\n"
	checkPlacements(t, []placement{
		{"two values", keys, `{"a":1}`, `{"a":2}`, `{"a":[1,2]}`, ""},
		{"the same value", keys, `{"a":1}`, `{"a":1}`, `{"a":1}`, ""},
		{"text meets an object", keys, `{"host":{"name":"web"}}`, `{"host":"db"}`, `{"host":[{"name":"web"},"db"]}`, ""},
		{"an object meets text", keys, `{"host":"db"}`, `{"host":{"name":"web"}}`, `{"host":["db",{"name":"web"}]}`, ""},
		{"two objects", keys, `{"a":{"x":1,"y":1}}`, `{"a":{"y":2,"z":3}}`, `{"a":{"x":1,"y":[1,2],"z":3}}`, ""},
		{"two arrays", keys, `{"a":[1],"b":[ ],"c":1}`, `{"a":[2,3],"b":[2],"c":[]}`, `{"a":[1,2,3],"b":[2],"c":[1]}`, ""},
		{"null on either side", keys, `{"a":null,"b":1}`, `{"a":1,"b":null}`, `{"a":1,"b":1}`, ""},
		{"a repeated name", keys, `{"a":1,"a":2}`, `{"a":3}`, `{"a":1,"a":[2,3]}`, ""},
		{"the target is taken", keys + "to_field = 'p'", `{"p":"old"}`, `{"a":1}`, `{"p":["old",{"a":1}]}`, ""},
		{"the target is an object", keys + "to_field = 'p'", `{"p":{"b":2}}`, `{"a":1}`, `{"p":{"b":2,"a":1}}`, ""},
		{"a value is in the way", keys + "to_field = 'p.q'", `{"p":"old"}`, `{"a":1}`, "", "no place for the field p.q"},
		{"overwrite", keys + "overwrite = true", `{"host":{"name":"web"},"a":{"x":1}}`, `{"host":"db","a":{"y":2}}`, `{"host":"db","a":{"x":1,"y":2}}`, ""},
	})
}

func TestTheFieldThatWasReadStaysUnlessItsPlaceIsNeeded(t *testing.T) {
	const keys = "from_field = 'm'\n"
	checkPlacements(t, []placement{
		{"it stays", keys, `{"m":"te\txt", "n":1.0}`, `{"a":1}`, `{"m":"te\txt", "n":1.0,"a":1}`, ""},
		{"a new field has its name", keys, `{"m":"text"}`, `{"m":"part"}`, `{"m":"part"}`, ""},
		{"it is nested", "from_field = 'l.m'", `{"l":{"m":"text"},"m":1}`, `{"l":{"m":"part"},"m":2}`, `{"l":{"m":"part"},"m":[1,2]}`, ""},
		{"it is the target", keys + "to_field = '[m]'", `{"m":"text","n":1}`, `{"a":1}`, `{"m":{"a":1},"n":1}`, ""},
		{"it is the target, and an object", keys + "to_field = 'm'", `{"m":{"old":1}}`, `{"a":1}`, `{"m":{"a":1}}`, ""},
		{"the target holds it", "from_field = 'l.m'\nto_field = 'l'", `{"l":{"m":"text"}}`, `{"a":1}`, `{"l":{"m":"text","a":1}}`, ""},
		{"it is missing", keys, `{"m":null}`, `{}`, "", `no field "m"`},
	})
}

func TestABodyThatIsNoObject(t *testing.T) {
	checkPlacements(t, []placement{
		{"text has no field", "from_field = 'm'", "text", `{}`, "", `output = "json"`},
		{"a header has the field's name", "from_field = 'h'", "text", `{}`, "", "set from_header in place of from_field"},
		{"an array takes no field", "from_field = '0'", `["text"]`, `{}`, "", "not a JSON object"},
		{"text is not replaced", "from_header = 'h'", "line", `{"a":1}`, "", "set text_field"},
		{"text is kept", "from_header = 'h'\ntext_field = 'm'", "{line", `{"a":1}`, `{"a":1,"m":"{line"}`, ""},
		{"an object is not kept as text", "from_header = 'h'\ntext_field = 'm'", `{"b":2}`, `{"a":1}`, `{"b":2,"a":1}`, ""},
		{"it is empty", "from_header = 'h'", "", `{"a":1}`, `{"a":1}`, ""},
	})
}

func TestATombstoneGetsNoBody(t *testing.T) {
	step := bt.Step(t, fixedParser, "result = '{}'\nfrom_header = 'h'\nfailure_header = 'f'")
	out, _ := bt.Run(t, step, agenttest.Event{NoBody: true, Headers: bt.H{"h": "text"}})
	if !out[0].NoBody || out[0].Headers["f"] == "" {
		t.Errorf("got %+v", out)
	}
}

func TestAFailureLeavesTheBodyAsItCame(t *testing.T) {
	bt.Check(t, fixedParser, "result = '{\"m\":1}'\ntext_field = 'm.text'\nfailure_header = 'f'",
		bt.Case{In: "line", Headers: bt.H{"f": "the body has no place for the field m.text"}})
}

func TestKeysThatContradictEachOther(t *testing.T) {
	bt.Refuses(t, fixedParser, "from_field = 'm'\nfrom_header = 'h'", "keep one of the two")
	bt.Refuses(t, fixedParser, "from_field = 'm'\ntext_field = 't'", "stays anyway")
	bt.Refuses(t, fixedParser, "from_field = 'm'\nto_field = 'm.parsed'", `or "m" to replace it`)
	bt.Refuses(t, fixedParser, "text_field = 'm'\nto_field = 'm'", "choose another name")
	bt.Refuses(t, fixedParser, "to_field = 'a..b'", "empty name")
}
