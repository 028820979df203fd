//go:build integration

package faults

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// promiseOf returns the guarantee and notes that `check` prints for the first path whose line holds hop.
func promiseOf(t *testing.T, s binary.Shell, hop string) string {
	t.Helper()
	printed := s.Run(t, 0, "check", "agent.toml").Stdout()
	for path := range strings.SplitSeq(printed, "\n\n") {
		hops, promise, _ := strings.Cut(path, "\n")
		if strings.Contains(hops, hop) {
			return promise
		}
	}
	t.Fatalf("no path has %q:\n%s", hop, printed)
	return ""
}

// postJSON reports whether an http source acknowledges an event.
func postJSON(url, body string) bool {
	response, err := http.Post(url, "application/json", strings.NewReader(`[{"body":"`+body+`"}]`))
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func TestCheckTellsWhetherACrashLosesAnAcknowledgedEvent(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		channel, ack       string
		acknowledged, kept bool // while the sink is down; after the crash
	}{
		{"memory", "", false, false},
		{"memory", "committed", true, false},
		{"memory", "delivered", false, false},
		{"spillable", "", false, false},
		{"spillable", "committed", true, false},
		{"file", "", true, true},
		{"file", "committed", true, true},
		{"file", "delivered", false, true},
	} {
		t.Run(c.channel+" "+c.ack, func(t *testing.T) {
			t.Parallel()
			d := newReceiver(t, down)
			config := fmt.Sprintf("channels.c.type = %q", c.channel) + d.sink("out", "c")
			config += "[sources.in]\ntype = 'http'\nlisten = '127.0.0.1:0'\nchannels = 'c'\n"
			if c.ack != "" {
				config += fmt.Sprintf("ack = %q", c.ack)
			}
			s := binary.In(t, map[string]string{"agent.toml": config})

			p := s.Start(t, "run", "agent.toml")
			url := "http://" + p.Address("source=")
			reply := make(chan bool, 1)
			go func() { reply <- postJSON(url, "first") }()
			p.Until("the sink tries", d.wasTried)
			if c.acknowledged {
				p.Until("the sender has its reply", func() bool { return len(reply) > 0 })
			}
			p.Kill()
			acknowledged := <-reply

			d.set(nil)
			p = s.Start(t, "run", "agent.toml")
			url = "http://" + p.Address("source=")
			p.Until("a later event is taken", func() bool { return postJSON(url, "last") })
			p.Until("it arrives", func() bool { return d.has("last") })
			// A request of the killed agent may have reached the destination as it came up, so a loss is not certain.
			if acknowledged != c.acknowledged || c.kept && !d.has("first") {
				t.Errorf("acknowledged: %v; the destination has %q", acknowledged, d.received())
			}
			want := "at least once\n  - for events that were acknowledged"
			if c.acknowledged && !c.kept {
				want = "best effort\n  - a crash loses the acknowledged events in memory"
			}
			binary.WantText(t, promiseOf(t, s, "in (http)"), want)
		})
	}
}

func TestCheckTellsWhetherACrashLosesWhatWasRead(t *testing.T) {
	t.Parallel()
	const (
		tail  = `type = "taildir", paths = "a.log"`
		stdin = `type = "stdin"`
	)
	for _, c := range []struct{ source, channel, promise string }{
		{tail, "memory", "at least once"},
		{tail, "spillable", "at least once"},
		{tail, "file", "at least once"},
		{stdin, "memory", "best effort"},
		{stdin, "spillable", "best effort"},
		{stdin, "file", "at least once\n  - from the channel on"},
	} {
		t.Run(c.source+" "+c.channel, func(t *testing.T) {
			t.Parallel()
			before := newReceiver(t, down)
			after := newReceiver(t, nil)
			s := binary.In(t, map[string]string{"a.log": "first\n", "agent.toml": fmt.Sprintf(`
				sources.in = { channels = "c", %s }
				channels.c.type = %q
				sinks.out = { type = "http", channel = "c", url = "${URL}" }`, c.source, c.channel)})
			s.Env = []string{"URL=" + before.URL}
			binary.WantText(t, promiseOf(t, s, "out (http)"), c.promise)

			s.Stdin = "first\n"
			p := s.Start(t, "run", "agent.toml")
			p.Until("the sink tries", before.wasTried)
			p.Kill()
			s.Stdin = ""
			s.Env = []string{"URL=" + after.URL}
			s.Run(t, 0, "run", "agent.toml", "--drain")
			if kept := after.has("first"); kept == (c.promise == "best effort") {
				t.Errorf("kept: %v", kept)
			}
		})
	}
}

func TestEventsThatAreSharedOutArriveAtLeastOnceAfterACrash(t *testing.T) {
	t.Parallel()
	const two = `
		channels.a.type = "file"
		sinks.one = { type = "file", channel = "a", path = "out/one" }
		sinks.two = { type = "http", channel = "%s", url = "%%s", batch_size = 5 }
		[sources.in]
		type = "taildir"
		paths = "a.log"
		batch_size = 5
	`
	oneChannel := fmt.Sprintf(two, "a") + "channels = 'a'\n"
	group := oneChannel + "[sink_groups.g]\nsinks = ['two', 'one']\n"
	for name, config := range map[string]string{
		"competing sinks": oneChannel,
		"failover":        group + "processor = 'failover'",
		"load balancing":  group + "processor = 'load_balance'",
		"a selector that chooses by chance": fmt.Sprintf(two, "b") + "channels = ['a', 'b']\nselector = 's'\n" +
			"[channels.b]\ntype = 'memory'\n[selectors.s]\ntype = 'load_balancing'\npolicy = 'random'",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newReceiver(t, down)
			s := binary.In(t, map[string]string{"a.log": "", "agent.toml": fmt.Sprintf(config, d.URL)})
			promise := promiseOf(t, s, "one (file)")
			binary.WantText(t, promise, "at least once")
			if name == "competing sinks" {
				binary.WantText(t, promise, "each event goes to only one of them")
			}

			p := s.Start(t, "run", "agent.toml")
			var want []string
			p.Until("the second sink tries", func() bool {
				for range 20 {
					want = append(want, fmt.Sprintf("line %06d", len(want)))
				}
				s.Append(t, "a.log", strings.Join(want[len(want)-20:], "\n")+"\n")
				return d.wasTried()
			})
			p.Kill()
			d.set(nil)
			s.Append(t, "out/one/.keep", "")
			s.Run(t, 0, "run", "agent.toml", "--drain")
			got := slices.Concat(s.Finished(t, "out"), d.received())
			slices.Sort(got)
			binary.SameLines(t, "the distinct output", slices.Compact(got), want)
		})
	}
}

func TestCheckCallsAChannelBestEffortIfItIsOptionalForAnyEvent(t *testing.T) {
	t.Parallel()
	for name, selector := range map[string]string{
		"all":  `type = "replicating", optional = "side"`,
		"some": `type = "multiplexing", header = "kind", default = "main", mapping.audit = "side", optional.debug = "side"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lines := binary.Numbered("line %03d", 0, 20)
			main := newReceiver(t, nil)
			side := newReceiver(t, down)
			s := binary.In(t, map[string]string{"a.log": strings.Join(lines, "\n") + "\n", "agent.toml": `
				sources.in = { type = "taildir", paths = "a.log", channels = ["main", "side"], interceptors = "kind", selector = "s" }
				interceptors.kind = { type = "static", headers.kind = "debug" }
				selectors.s = { ` + selector + ` }
				channels.main.type = "memory"
				channels.side = { type = "memory", capacity = 2 }
				sinks.side = { type = "http", channel = "side", url = "` + side.URL + `" }` + main.sink("main", "main")})
			p := s.Start(t, "run", "agent.toml")
			p.Until("the required channel has delivered all", func() bool { return len(main.received()) == len(lines) })
			side.set(nil)
			p.Signal(syscall.SIGTERM)
			p.Wait()
			if got := side.received(); len(got) == len(lines) {
				t.Errorf("the optional channel delivered %q", got)
			}
			binary.WantText(t, promiseOf(t, s, "main (http)"), "at least once")
			binary.WantText(t, promiseOf(t, s, "side (http)"), "best effort\n  - the channel is optional")
		})
	}
}

func TestCheckTellsWhetherACrashLosesDeadLetters(t *testing.T) {
	t.Parallel()
	for channel, promise := range map[string]string{"memory": "best effort", "file": "at least once"} {
		t.Run(channel, func(t *testing.T) {
			t.Parallel()
			before := newReceiver(t, down)
			after := newReceiver(t, nil)
			s := binary.In(t, map[string]string{"agent.toml": `
				dead_letters.channel = "letters"
				sources.in = { type = "stdin", channels = "c", interceptors = "parse" }
				interceptors.parse = { type = "json_extract", headers.a = "a" }
				channels = { c.type = "file", letters.type = "` + channel + `" }
				sinks.out = { type = "null", channel = "c" }
				sinks.review = { type = "http", channel = "letters", url = "${URL}" }`})
			s.Env = []string{"URL=" + before.URL}
			s.Stdin = "not JSON\n"
			p := s.Start(t, "run", "agent.toml")
			p.Until("the sink tries", before.wasTried)
			p.Kill()
			s.Stdin = ""
			s.Env = []string{"URL=" + after.URL}
			s.Run(t, 0, "run", "agent.toml", "--drain")
			if kept := after.has("not JSON"); kept == (promise == "best effort") {
				t.Errorf("kept: %v", kept)
			}
			binary.WantText(t, promiseOf(t, s, "review (http)"), promise)
		})
	}
}

// fakeSearch stands for Elasticsearch, which knows an id only within one index. It stores its first request, and
// never answers that.
type fakeSearch struct {
	mu        sync.Mutex
	requests  int
	documents map[string]bool
}

func (es *fakeSearch) bulk(w http.ResponseWriter, r *http.Request, body string) {
	if r.URL.Path == "/_mget" {
		fmt.Fprint(w, `{"docs":[{"found":false}]}`)
		return
	}
	var actions map[string]struct {
		Index string `json:"_index"`
		ID    string `json:"_id"`
	}
	line, _, _ := strings.Cut(body, "\n")
	if json.Unmarshal([]byte(line), &actions) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	es.mu.Lock()
	es.requests++
	first := es.requests == 1
	for _, a := range actions {
		if a.ID == "" {
			a.ID = fmt.Sprint(es.requests)
		}
		es.documents[a.Index+"/"+a.ID] = true
	}
	es.mu.Unlock()
	if first {
		<-r.Context().Done()
		return
	}
	fmt.Fprint(w, `{"items":[{"create":{"_id":"any","status":201}}]}`)
}

func (es *fakeSearch) count() int {
	es.mu.Lock()
	defer es.mu.Unlock()
	return len(es.documents)
}

func TestCheckTellsWhatElasticsearchMakesOfARepeat(t *testing.T) {
	t.Parallel()
	const byID = "a repeat replaces the document with its event id, or is discarded where the index only takes new ones"
	for keys, c := range map[string]struct {
		documents int
		note      string
	}{
		`index = "logs"`:                    {1, byID},
		`index = "logs-%{key}"`:             {1, byID + ", unless a header or field in the index's name differs"},
		`index = "logs-%{run}"`:             {2, byID + ", unless a header or field in the index's name differs"},
		`index = "logs-%t"`:                 {2, byID + ", unless the source reads it again once the index's name has moved on"},
		`index = "logs", auto_id = true`:    {2, "a repeat adds a second document"},
		`index = "logs", action = "create"`: {1, "the sink discards repeats by event id"},
		`index = "logs", action = "index"`:  {1, "a repeat replaces the document with its event id"},
		`index = "logs", id_header = "key"`: {1, `a repeat changes the document with its header "key" again`},
	} {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			es := &fakeSearch{documents: map[string]bool{}}
			s := binary.In(t, map[string]string{"a.log": "line\n", "agent.toml": `
				sources.in = { type = "taildir", paths = "a.log", channels = "c", interceptors = "headers" }
				interceptors.headers = { type = "static", headers = { key = "k", run = "${RUN:-0}" } }
				channels.c.type = "memory"
				sinks.out = { type = "elasticsearch", channel = "c", urls = "` + serve(t, es.bulk) + `", ` + keys + ` }`})
			p := s.Start(t, "run", "agent.toml")
			p.Until("the document is stored", func() bool { return es.count() > 0 })
			p.Kill()
			s.Env = []string{"RUN=1"}
			s.Run(t, 0, "run", "agent.toml", "--drain")
			if es.count() != c.documents {
				t.Errorf("the server has %v", es.documents)
			}
			binary.WantText(t, promiseOf(t, s, "out (elasticsearch)"), c.note)
		})
	}
}

func TestCheckPromisesNothingOfRepeatsThatMayTakeAnotherWay(t *testing.T) {
	t.Parallel()
	const (
		search = `type = "elasticsearch", urls = "http://127.0.0.1:1"`
		tail   = `type = "taildir", paths = "a.log"`
	)
	for name, config := range map[string]string{
		"ids by chance": `sources.in = { type = "http", listen = "127.0.0.1:0", channels = "a" }`,
		"competing sinks": `sources.in = { ` + tail + `, channels = "a" }
			sinks.two = { ` + search + `, channel = "a", index = "two" }`,
		"a group": `sources.in = { ` + tail + `, channels = "a" }
			sinks.two = { ` + search + `, channel = "a", index = "two" }
			sink_groups.g = { processor = "failover", sinks = ["one", "two"] }`,
		"a selector that takes turns": `sources.in = { ` + tail + `, channels = ["a", "b"], selector = "s" }
			selectors.s.type = "load_balancing"
			channels.b.type = "memory"
			sinks.two = { ` + search + `, channel = "b", index = "two" }`,
	} {
		s := binary.In(t, map[string]string{"agent.toml": config + `
			channels.a.type = "memory"
			sinks.one = { ` + search + `, channel = "a", index = "one" }`})
		wantHidden(t, "check, with "+name+",", promiseOf(t, s, "one (elasticsearch)"), "repeat")
	}
}
