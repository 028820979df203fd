package useragent

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ua-parser/uap-go/uaparser"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const (
	chrome     = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.6099.71 Safari/537.36"
	chromeJSON = `"name":"Chrome","version":"120.0.6099.71","os":{"name":"Windows","version":"10","full":"Windows 10"},"device":{"name":"Other"}`
	iPhone     = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_2_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.2 Mobile/15E148 Safari/604.1"
	android    = "Mozilla/5.0 (Linux; Android 13; SM-S911B) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/119.0.6045.163 Mobile Safari/537.36"
	robot      = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	noSystem   = `"os":{"name":"Other","full":"Other"}`
	curlJSON   = `"name":"curl","version":"8.5.0",` + noSystem + `,"device":{"name":"Other"}`
)

func load(t testing.TB) *classifier {
	t.Helper()
	c, err := sharedClassifier()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.Docs) }

func TestTheFieldsGoBesideTheOriginal(t *testing.T) {
	var cases []bt.Case
	for text, fields := range map[string]string{
		chrome: chromeJSON,
		iPhone: `"name":"Mobile Safari","version":"17.2","os":{"name":"iOS","version":"17.2.1","full":"iOS 17.2.1"},"device":{"name":"iPhone"}`,
		robot:  `"name":"Googlebot","version":"2.1",` + noSystem + `,"device":{"name":"Spider"}`,

		`\"curl/8.5.0\"`: curlJSON,
		"Roku/DVP-9.10":  `"name":"Roku","version":"9.10","os":{"name":"Roku","version":"9.10","full":"Roku 9.10"},"device":{"name":"Roku"}`,
		"what\xff":       `"name":"Other",` + noSystem + `,"device":{"name":"Other"}`,
	} {
		in := `{"ua":{"original":"` + text + `"`
		cases = append(cases, bt.Case{In: in + "}}", Body: in + "," + fields + "}}"})
	}
	bt.Check(t, Interceptor, "from_field = 'ua.original'", cases...)
}

func TestTheTextIsKeptWhereverTheFieldsGo(t *testing.T) {
	const original = `{"user_agent":{"original":"curl/8.5.0",` + curlJSON + `}}`
	for keys, c := range map[string]bt.Case{
		"":                                 {In: "curl/8.5.0", Body: original},
		"from_field = 'user_agent'":        {In: `{"user_agent":"curl/8.5.0"}`, Body: original},
		"from_field = 'a'":                 {In: `{"a":"curl/8.5.0"}`, Body: `{"a":"curl/8.5.0","user_agent":{` + curlJSON + `}}`},
		"from_field = 'a'\nto_field = '.'": {In: `{"a":"curl/8.5.0"}`, Body: `{"a":"curl/8.5.0",` + curlJSON + `}`},
		"from_header = 'h'\nto_field = 'to'": {
			In: `{}`, InHeaders: bt.H{"h": "curl/8.5.0"}, Body: `{"to":{` + curlJSON + `}}`, Headers: bt.H{"h": "curl/8.5.0"},
		},
	} {
		bt.Check(t, Interceptor, keys, c)
	}
}

func TestAnEventWithNoAgentGoesOnUnchanged(t *testing.T) {
	bt.Check(t, Interceptor, "from_field = 'a'", bt.Case{In: `{}`}, bt.Case{In: `{"a":"-"}`}, bt.Case{In: `{"a":"\"-\""}`},
		bt.Case{In: `{"a":""}`}, bt.Case{In: `{"a":null}`}, bt.Case{In: `{"a":{"name":"curl"}}`}, bt.Case{In: "text", Fails: "not valid JSON"})
	bt.Check(t, Interceptor, "from_header = 'h'", bt.Case{In: "text"})
}

func TestOnlyTheStartOfALongTextCounts(t *testing.T) {
	text := "curl/8.5.0" + strings.Repeat(" ", 1<<20) + chrome
	bt.Check(t, Interceptor, "", bt.Case{In: text, Body: `{"user_agent":{"original":"` + text + `",` + curlJSON + `}}`})
}

func TestSourcesShareTheClassifier(t *testing.T) {
	c := load(t)
	var sources sync.WaitGroup
	for range 4 {
		sources.Go(func() {
			for i := range 200 {
				got, err := c.describe([]byte("curl/8.5." + strconv.Itoa(i)))
				if want := fmt.Sprintf(`"version":"8.5.%d"`, i); err != nil || !strings.Contains(string(got), want) {
					t.Errorf("got %s, %v, want %s", got, err, want)
				}
			}
		})
	}
	sources.Wait()
}

func TestEveryRuleCompiles(t *testing.T) {
	c := load(t)
	for _, rules := range []ruleList{c.browsers, c.systems, c.devices} {
		if len(rules) < 100 {
			t.Errorf("a list has only %d rules", len(rules))
		}
		for _, r := range rules {
			if _, err := r.compiled(); err != nil {
				t.Error(err)
			}
		}
	}
}

// The names are those that the library's own parser finds.
func FuzzClassify(f *testing.F) {
	for _, text := range []string{chrome, iPhone, android, robot, "okhttp/4.12.0", "some WEB CRAWLER"} {
		f.Add(text)
	}
	reference, err := uaparser.New()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		object, err := load(t).classify([]byte(text))
		var got struct {
			Name       string
			OS, Device struct{ Name string }
		}
		if err != nil || json.Unmarshal(object, &got) != nil {
			t.Fatalf("got %s, %v", object, err)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) || got.OS.Name == "Roku" {
			return
		}
		want := reference.Parse(text)
		if got.Name != strings.TrimSpace(want.UserAgent.Family) || got.OS.Name != strings.TrimSpace(want.Os.Family) || got.Device.Name != want.Device.Family {
			t.Errorf("got %s, want %v, %v, %v", object, want.UserAgent, want.Os, want.Device)
		}
	})
}

func BenchmarkKnownAgent(b *testing.B) {
	bt.Benchmark(b, Interceptor, "from_field = 'user_agent.original'", agenttest.Event{Body: `{"user_agent":{"original":"` + chrome + `"}}`})
}

func BenchmarkNewAgent(b *testing.B) {
	c := load(b)
	texts := [][]byte{[]byte(chrome), []byte(iPhone), []byte(android), []byte(robot)}
	for i := 0; b.Loop(); i++ {
		if _, err := c.classify(texts[i%len(texts)]); err != nil {
			b.Fatal(err)
		}
	}
}
