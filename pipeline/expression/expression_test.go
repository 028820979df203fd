package expression_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

const request = `{"@timestamp":"2026-03-01T10:00:00.5Z","status":503,"app":"Shop","ms":1.50,"bytes":"-","code":"404","ok":false,` +
	`"none":null,"id":9007199254740993,"big":18446744073709551615,"huge":18446744073709551617,"tags":["a","b",7],` +
	`"user":{"z":1, "name":"J\u00f6"},"a.b":1,"items":[{"n":2},{"n":3}],"ip":"10.1.2.3","pattern":"^S","broken":"(hidden"}`

var headers = map[string]string{
	"topic": "web", "status": "500", "content-type": "text/html", "kafka.key": "k", "debug": "true", "timestamp": "1772359200123",
}

func event(body string) pipeline.Event {
	return agenttest.Batch(agenttest.Event{Body: body, Headers: headers}).At(0)
}

// check evaluates each line's expression. What follows its => is the JSON, "missing", or "fails" and a part of the error.
func check(t *testing.T, body, table string) {
	t.Helper()
	var evaluator expression.Evaluator
	for line := range strings.Lines(strings.TrimSpace(table)) {
		source, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		x, err := expression.Compile(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		json, err := evaluator.JSON(x, event(body))
		got := string(json)
		if json == nil {
			got = "missing"
		}
		if reason, fails := strings.CutPrefix(want, "fails "); fails {
			if !strings.Contains(fmt.Sprint(err), reason) {
				t.Errorf("%s: got %.200s, %v; want a failure with %q", source, got, err, reason)
			}
		} else if got != want || err != nil {
			t.Errorf("%s: got %.200s, %v; want %s", source, got, err, want)
		}
	}
}

func TestPathsGiveTheFieldsOwnBytes(t *testing.T) {
	check(t, request, `
		body.user => {"z":1, "name":"J\u00f6"}
		body.ms => 1.50
		body.no ?? body.huge => 18446744073709551617
		body.none => null
		body["a.b"] => 1
		body.@timestamp => "2026-03-01T10:00:00.5Z"
		body.tags[1] => "b"
		body.tags[-1] => 7
		body.items[body.user.z].n => 3
		body?.user?.z => 1
		headers["content-type"] => "text/html"
		headers.kafka.key => "k"
		headers["to" + lower(body.tags[0] == "a" ? "PIC" : "")] => "web"
		{b: body.ms, "a": [body.id, body.no]} => {"b":1.50,"a":[9007199254740993,null]}
		let u = body.user; u.name => "Jö"`)
}

func TestLogstashPathsAreFieldsAndListsStayLists(t *testing.T) {
	check(t, request, `
		[user][z] + 1 => 2
		[status] >= 500 and [app] == "Shop" => true
		"a" in [tags] => true
		![ok] => true
		[a.b] => 1
		[@timestamp] startsWith "2026" => true
		[tags][-1] => 7
		[items][0][n] => 2
		lower([app]) => "shop"
		"é[a]" + [app] => "é[a]Shop"
		[500] => [500]
		[body.status] => [503]
		[true] => [true]`)
}

func TestWhatIsMissingIsNil(t *testing.T) {
	for _, body := range []string{request, "plain text", "", "{main} started", "{} up", "{user=ann} in", "{10:00:01} up", `[INFO] "a"`, `[1]`, `{"no":null}`} {
		check(t, body, `
			body.no.such[0] => missing
			body.no == nil && body.no == null && headers.no == nil => true
			body.no == 0 || body.no == "" || body.no == false || body.no == body.other => false
			body.no != 1 => true
			body.no < 1 || body.no >= 1 || body.no in 1..2 => false
			body.no contains "" || body.no matches "" || body.no startsWith "" || body.no in ["a"] || "a" in body.no => false
			body.no not in ["a"] && !body.no => true
			inCIDR(body.no, "::/0") || any(body.no, true) || all(body.no, true) => false
			lower(body.no) => missing
			-body.no + 1 => missing
			"a" + body.no => missing
			body.no ?? "other" => "other"`)
	}
}

func TestAFieldOfBrokenJSONIsAFailure(t *testing.T) {
	for body, reason := range map[string]string{
		`{"a":1,"b":"cu`: "cut short after byte 14", `{"a":NaN}`: "breaks at byte 6", `{"a":1} x`: "follows its end, at byte 7",
		`{'a':1}`: "byte 2", `{a:1}`: "byte 2", ` [{},{"a":1`: "cut short",
	} {
		check(t, body, "body.a => fails "+reason+"\nbody.a != nil => fails "+reason+"\ntext contains `a` => true")
	}
}

func TestAFloatIsWrittenAsOne(t *testing.T) {
	check(t, request, `
		float("3") => 3.0
		[float(body.status) * 2, body.ms * 2, round(2.001, 2), float("1e21")] => [1006.0,3.0,2.0,1e+21]
		[round(body.ms), floor(-0.5), ceil(-0.5), int(3.0)] => [2,-1,0,3]`)
}

func TestBodyIsTextWhereTextIsWanted(t *testing.T) {
	check(t, "ERROR \xff disk", `
		body contains "ERROR" && text endsWith "disk" && body matches "^ERR" => true
		lower(body)[:5] => "error"
		toBase64(lower(text)) => "ZXJyb3Ig/yBkaXNr"
		body == nil => true`)
}

func TestTextThatSpellsANumberIsOne(t *testing.T) {
	check(t, request, `
		headers.status >= 500 && headers.status == 500 && headers.status in [404, 500] && headers.status in 500..599 => true
		body.status == "503" && headers.debug == true => true
		body.code == "404.0" => false
		body.code < "1000" && body.app < "T" => true
		body.code * 2 => 808
		body.code + 1 => 405
		"" + body.code + 1 => "4041"
		body.code + headers.status => "404500"
		body.bytes > 0 || body.bytes <= 0 || body.app == 1 => false
		body.bytes * 2 => missing
		body.app > 1 => fails cannot tell which is greater of text and a number
		body.app + 1 => fails string()`)
}

func TestIntegersAreExact(t *testing.T) {
	check(t, request, `
		body.id == 9007199254740993 && body.id != 9007199254740992 && body.id > 9007199254740992.0 => true
		body.big == 18446744073709551615 && body.big > 18446744073709551614 && body.big > -1 => true
		body.huge > body.big && body.huge != "18446744073709551616" => true
		body.id + 2 => 9007199254740995
		body.big - 1 => 18446744073709551614
		body.big / 5 => 3689348814741910323
		body.big % 10 => 5
		-9223372036854775808 => -9223372036854775808
		[7 / 2, -7 % 3, 2 ** 63, (-1) ** body.big, 1 - 3] => [3.5,-1,9223372036854775808,-1,-2]
		body.big + 1 => fails overflow
		body.id * body.id => fails overflow
		-body.big => fails overflow
		body.huge - 5 => fails overflow
		int(body.huge) => fails overflow
		2 ** body.status => fails overflow
		body.ms * 1.7e308 => fails not a finite number
		body.status / 0 => fails division by zero`)
}

func TestFunctions(t *testing.T) {
	check(t, request, `
		[int(body.code), int(body.ms), float("1e3"), bool("No"), string(body.id), type(body.tags)] => [404,1,1000.0,false,"9007199254740993","array"]
		int(body.bytes) => missing
		int(body.app) => fails int: the text is not a number
		fromJSON(toJSON(body.user)) == {name: "Jö", z: 1.0} => true
		fromJSON(body.app) => fails not valid JSON
		[abs(-2), round(body.ms), round(1.256, 2), floor(-1.5), max(1, body.code, 3), min([4, 2])] => [2,2,1.26,-2,"404",2]
		[len(body.user.name), upper(body.user.name), trim(" a "), trim("-a-", "-"), indexOf("öa", "a")] => [2,"JÖ","a","a",1]
		[trimPrefix("ab", "a"), trimSuffix("ab", "b"), replace("a.b.c", ".", "::"), "äöü"[1:-1]] => ["b","a","a::b::c","ö"]
		[split("a,b,c", ","), split("a,b,c", ",", 2), split("", ","), split("ab", "")] => [["a","b","c"],["a","b,c"],[],["a","b"]]
		join(body.tags, "-") => "a-b-7"
		[first(body.tags), last(body.tags), body.tags[1:], keys(body.user), values({a: 1})] => ["a",7,["b",7],["z","name"],[1]]
		uniq(concat(body.tags, body.no, "a", ["c"])) => ["a","b",7,"c"]
		[any(body.items, .n > 2), all(body.items, .n > 2), none(body.tags, # == "x"), count(body.items, .n > 0)] => [true,false,true,2]
		[map(body.items, .n * #index), filter(body.tags, # != "a"), find(body.items, .n == 3), sum(body.items, .n)] => [[0,3],["b",7],{"n":3},5]
		map(body.items, map([1, 2], # + 1)) => [[2,3],[2,3]]
		body.tags contains "a" && "z" in body.user && "topic" in headers && "ho" in body.app => true
		regexReplace("a1b22", "(\\d)+", "<$1>") => "a<1>b<2>"
		regexReplace(body.app, "o", "$1" + body.code) => "Sh$1404p"
		[regexExtract("id=42", "id=(\\d+)"), regexExtract("a", "b")] => ["42",null]
		body.app matches body.pattern => true
		body.app matches body.broken => fails is not valid: ‹
		inCIDR(body.ip, "10.0.0.0/8") && inCIDR("::ffff:10.0.0.1", ["::1", "10.0.0.0/8"]) && inCIDR("[::1]:80", "::1") => true
		inCIDR(body.ip, "10.0.0.0/16") || inCIDR(body.app, "0.0.0.0/0") => false
		url("HTTPS://me:pw@Shop.example:8443/a%20b?q=x+y%21&q=2#top") => {"scheme":"https","user":"me","host":"shop.example","port":8443,"path":"/a%20b","params":{"q":"x y!"},"query":"q=x+y%21&q=2","fragment":"top"}
		[url("//a/100%?").path, url("http://[::1]/").host, urlDecode("a+%2F%zz%41")] => ["//a/100%","::1","a+/%zzA"]
		sha256("abc") => "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
		hmac("what do ya want for nothing?", "Jefe") => "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
		[toBase64("a?>"), fromBase64("YT8-"), fromBase64("YQ=="), fromBase64("YQ")] => ["YT8+","a?>","a","a"]
		fromBase64(body.broken) => fails not base64`)
}

func TestTimes(t *testing.T) {
	check(t, request, `
		eventTime() => "2026-03-01T10:00:00.123Z"
		parseTime(body.@timestamp) - eventTime() => 0.377
		body.@timestamp > eventTime() && now() - duration("7d") < now() && eventTime() - body.@timestamp < "1s" => true
		parseTime("01/03/2026 11:00", "dd/MM/yyyy HH:mm", "Europe/Paris") + duration("1d2h") => "2026-03-02T12:00:00.000Z"
		parseTime(1772359200.000001, "UNIX") => "2026-03-01T10:00:00.000001Z"
		formatTime(eventTime(), "EEE, d MMMM yy hh:mm:ss.SS a ZZ 'W'ww", "Asia/Kolkata") => "Sun, 1 March 26 03:30:00.12 PM +05:30 W09"
		formatTime(body.@timestamp, "ISO8601", "-08:00") => "2026-03-01T02:00:00.500-08:00"
		formatTime(eventTime(), "HTTPDATE") => "01/Mar/2026:10:00:00 +0000"
		[formatTime(eventTime(), "UNIX_MS"), formatTime(eventTime(), "UNIX_NS")] => [1772359200123,1772359200123000000]
		[duration("1h") / duration("30m"), duration(1.5) * 2, int(duration("90s"))] => [2,3,90]
		parseTime(body.app) => fails does not fit
		formatTime(headers.timestamp, "yyyy") => fails UNIX_MS`)
}

func TestAConditionHoldsUnlessFalseOrNil(t *testing.T) {
	for source, want := range map[string]bool{
		"body.app": true, "body.user": true, "body.user.z - 1": true, "body.ok": false, "body.none": false, "body.no": false,
	} {
		x, _ := expression.CompileCondition(source)
		if got, err := new(expression.Evaluator).Test(x, event(request)); got != want || err != nil {
			t.Errorf("%s: %v, %v", source, got, err)
		}
	}
}

func TestEvaluationIsBounded(t *testing.T) {
	body := `{"s":"` + strings.Repeat("a", 1<<16) + `","list":[` + strings.Repeat("1,", 1<<13) + `1]}`
	check(t, body, `
		replace(body.s, "a", body.s) => fails more than 64 MiB
		any(body.list, text contains "b") => fails as it loops`)
}

func TestMistakesNameThePlaceAndTheFix(t *testing.T) {
	for source, want := range map[string]string{
		`body.a && status > 1`:           "column 11 of the expression, at `status > 1`: unknown name \"status\"; did you mean the field \"body.status\"",
		"body.a &&\n  header.x":          "line 2, column 3",
		`header.x`:                       `did you mean "headers"`,
		`[a][b] == ERROR`:                "column 11",
		`headers.content-type == "a"`:    "hyphen",
		`body.a = 1`:                     "==",
		`body.a =~ /x/`:                  "matches",
		`body.a !~ "x"`:                  "matches",
		`.level == "a"`:                  "body.name",
		`body.a AND body.b`:              "lower case",
		`body.a.0`:                       "[0]",
		`body.a == "x`:                   "not closed",
		`body.a ==`:                      "ends too early",
		`body.a matches "\d"`:            "backquotes",
		`body.a matches "("`:             "column 16",
		`body.a == "x" || "y"`:           "a in [b, c]",
		`not body.a contains "x"`:        "not (a contains b)",
		`"body.a > 1"`:                   "not a condition",
		`lowr(body.a)`:                   "did you mean lower?",
		`downcase(body.a)`:               "did you mean lower?",
		`lower()`:                        "lower(text)",
		`body.a.lower()`:                 "no methods",
		`[@metadata][a]`:                 "headers.name",
		`let a = 1; [a]`:                 "field or a list",
		`inCIDR(body.a, "10/8")`:         "not a network",
		`formatTime(now(), "%Y")`:        "yyyy-MM-dd",
		`now() > duration("1 week")`:     "not a duration",
		`hmac(body.a, "")`:               "key is empty",
		`body.a == 1 / 0`:                "division by zero",
		`1 < 99999999999999999999`:       "64 bits",
		`regexReplace(text,"(a)","\\1")`: "$1",
		strings.Repeat("1+", 40_000):     "the limit is 65536",
	} {
		if _, err := expression.CompileCondition(source); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.50s: got %v, want %s", source, err, want)
		}
	}
}

func TestNoMistakeShowsTheKeyOfAnHMAC(t *testing.T) {
	for _, source := range []string{
		`hmac(usr, "sesame")`, `hmac(body.a, sesame)`, `hmac(body.a, "a"sesame")`, `hmac(body.a, "a"+sesame+"")`, `hmac(body.a "sesame")`,
		`hmac(body.a, "\sesame")`, `hmac("sesame")`, `hmax(body.a, "sesame")`, `let k = sesame; hmac(text, k)`, `hmac(text, "sesame"`,
	} {
		if _, err := expression.Compile(source); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestTheManualsExamplesAreRight(t *testing.T) {
	page, err := os.ReadFile("../../docs/expressions.md")
	rows := regexp.MustCompile("(?m)^\\|.*\\| `([^`]+)` is `([^`]+)` \\|$").FindAllStringSubmatch(string(page), -1)
	if len(rows) < 20 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows {
		check(t, "", row[1]+" => "+row[2])
	}
}

var everyday = []string{
	`body.status >= 500 && body.app == "Shop"`,
	`headers.topic == "web" && body.user.name != nil`,
	`lower(body.app) in ["shop", "cart"]`,
	`body.app matches "^Sh"`,
}

func TestAConditionAllocatesNothing(t *testing.T) {
	e := event(request)
	var evaluator expression.Evaluator
	for _, source := range everyday[:3] { // a pattern's pool loses its matchers under the race detector
		x, _ := expression.CompileCondition(source)
		if n := testing.AllocsPerRun(10, func() { _, _ = evaluator.Test(x, e) }); n > 0 {
			t.Errorf("%s: %v allocations", source, n)
		}
	}
}

// BenchmarkCondition leaves out the parse, which happens once.
func BenchmarkCondition(b *testing.B) {
	for _, source := range everyday {
		b.Run(source, func(b *testing.B) {
			e := event(request)
			x, _ := expression.CompileCondition(source)
			var evaluator expression.Evaluator
			b.ReportAllocs()
			for b.Loop() {
				if holds, err := evaluator.Test(x, e); !holds {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzExpression(f *testing.F) {
	for _, source := range append(everyday, `[a][0] + 18446744073709551615`, `map(body, {a: #[1:]})`, `url(text).port ?: body.@a`,
		`formatTime(parseTime(text), "yyyy") + duration(body)`, `split(text, "", 2)[-1] > float(body) ** 2`) {
		f.Add(source, request)
		f.Add(source, "1e999")
	}
	f.Fuzz(func(t *testing.T, source, body string) {
		_, _ = expression.ParsePlace(source)
		x, err := expression.Compile(source)
		if err != nil {
			return
		}
		if json, _ := new(expression.Evaluator).JSON(x, event(body)); json != nil && !jsonscan.Valid(json) {
			t.Errorf("%s is not JSON", json)
		}
	})
}
