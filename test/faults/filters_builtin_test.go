//go:build integration

package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const lookupKeys = `type = "lookup", file = "hosts.csv", key_column = "name", headers = { team = "owner" }`

// toConsole prints the events of a source that reads in.log through an interceptor with these keys.
func toConsole(keys string) string {
	return `
sources.in = { type = "taildir", paths = ["in.log"], interceptors = ["step"], channels = ["main"] }
channels.main = { type = "memory" }
sinks.out = { type = "console", channel = "main", format = "json" }
interceptors.step = { ` + keys + ` }
`
}

func TestALookupTableGivesTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]string{
		"semicolons": "name;owner\nweb;Ann, Bob\n",
		"tabs":       "name\towner\nweb\tAnn, Bob\n",
		"CR":         "name,owner\rweb,\"Ann, Bob\"\r",
		"sep":        "sep=;\r\nname;owner\r\nweb;Ann, Bob\r\n",
		"titles":     "Hosts by owner,\nExported today,\n,\nname,owner\nweb,\"Ann, Bob\"\n",
	} {
		t.Run(name, func(t *testing.T) {
			sh := binary.In(t, map[string]string{"agent.toml": toConsole(lookupKeys), "hosts.csv": table, "in.log": "web\n"})
			if got := drain(t, sh).Stdout(); !strings.Contains(got, `"team":"Ann, Bob"`) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestALookupTableIsHeldOnceInLittleMoreThanItsSize(t *testing.T) {
	t.Parallel()
	const sources = 8
	config := toConsole(lookupKeys)
	for i := 1; i < sources; i++ {
		config += fmt.Sprintf(`sources.in%d = { type = "taildir", paths = ["in.log"], interceptors = ["step"], channels = ["main"] }`+"\n", i)
	}
	table := "name,owner\n" + binary.Text(binary.Numbered("host-%07d,team-%07[1]d", 0, 400_000)...) // 10 MB
	sh := binary.In(t, map[string]string{"agent.toml": config, "hosts.csv": table, "in.log": "host-0399999\n"})
	p := sh.Start(t, "run", "agent.toml")
	p.Until("each source's event has its team", func() bool {
		wantPeakAtMost(t, p, 110)
		return strings.Count(p.Stdout(), `"team":"team-0399999"`) == sources
	})
}

func TestAReplacementThatExplodesCostsOnlyItsEvent(t *testing.T) {
	t.Parallel()
	keys := `type = "search_replace", pattern = 'x', replacement = '` + strings.Repeat("y", 100) + `'`
	input := strings.Repeat(strings.Repeat("x", 1_000_000)+"\n", 3) + "last x\n"
	sh := binary.In(t, map[string]string{"agent.toml": toConsole(keys), "in.log": input})
	p := sh.Start(t, "run", "agent.toml")
	p.Until("the last line arrives", func() bool {
		wantPeakAtMost(t, p, 200)
		return strings.Contains(p.Stdout(), "last yyy")
	})
	p.Stop()
	if letters := sh.Run(t, 0, "dlq", "list", "agent.toml").Stdout(); strings.Count(letters, "raise max_growth") != 3 {
		t.Errorf("the dead letters are:\n%s", letters)
	}
}

func TestMaskingFailsClosed(t *testing.T) {
	t.Parallel()
	const mask = `type = "search_replace", failure_header = "mask_failure", `
	for name, c := range map[string]struct{ keys, bad string }{
		"a timeout": {
			`pattern = '\d{16}|^(?=a)(a|aa|a?a)+\1$', replacement = '#', regex_timeout = "500ms"`, strings.Repeat("a", 200) + " ",
		},
		"a byte that is not of the encoding": {`pattern = '\d{16}', replacement = '#', encoding = "Shift_JIS"`, "\xff "},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			input := c.bad + cardNumber + "\ncard " + cardNumber + "\n"
			sh := binary.In(t, map[string]string{"agent.toml": throughInterceptor(mask + c.keys), "in.log": input})
			drain(t, sh)
			binary.SameLines(t, "the output", sh.Finished(t, "out"), []string{"card #"})
			if letters := sh.Run(t, 0, "dlq", "list", "agent.toml").Stdout(); !strings.Contains(letters, "interceptor step") {
				t.Errorf("the dead letters are:\n%s", letters)
			}
		})
	}
}

// headerCost returns the processor time to give events this many headers each, and a million in all.
func headerCost(t *testing.T, headers int) time.Duration {
	var table []string
	for i := range headers {
		table = append(table, fmt.Sprintf(`header-%04d = "v"`, i))
	}
	events := 1_000_000 / headers
	sh := binary.In(t, map[string]string{"in.log": binary.Text(binary.Numbered("%d", 0, events)...), "agent.toml": `
sources.in = { type = "taildir", paths = ["in.log"], interceptors = ["id", "labels"], channels = ["disk"], batch_size = 10 }
interceptors.id = { type = "uuid" }
interceptors.labels = { type = "static", headers = { ` + strings.Join(table, ", ") + ` } }
channels.disk = { type = "file" }
sinks.out = { type = "console", channel = "disk", format = "json" }
`})
	p := drain(t, sh)
	if got := strings.Count(p.Stdout(), `"header-`); got != events*headers {
		t.Fatalf("%d headers arrived, want %d", got, events*headers)
	}
	return p.CPU()
}

func TestCostIsLinearInTheNumberOfHeaders(t *testing.T) {
	t.Parallel()
	few := headerCost(t, 100)
	many := headerCost(t, 1000)
	t.Logf("with 100 headers each the events take %v, and with 1,000 %v", few, many)
	if many > 5*few/2 {
		t.Error("the cost of a header grows with the number of others")
	}
}
