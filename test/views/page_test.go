//go:build integration && linux

package views_test

import (
	"syscall"
	"testing"
)

func card(id string) string { return `[data-id="` + id + `"]` }

// edges lists each edge whose ends touch its two cards, with its state.
const edges = `[...document.querySelectorAll("#edges g")].filter(g => {
	const box = id => document.querySelector('[data-id="' + id + '"]').getBoundingClientRect();
	const path = g.firstChild, from = box(g.dataset.from), to = box(g.dataset.to);
	const at = (length, x, card) => {
		const p = path.getPointAtLength(length).matrixTransform(path.getScreenCTM());
		return Math.abs(p.x - x) < 1 && p.y > card.top && p.y < card.bottom;
	};
	return at(0, from.right, from) && at(path.getTotalLength(), to.left, to);
}).map(g => g.dataset.from + ">" + g.dataset.to + " " + g.classList).join(", ")`

func TestPageFollowsAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b := openBrowser(t, r.url)
	b.awaitText("#verdict", `^Events are flowing$`)
	b.awaitText(card("interceptor/evens/numbers"), `evens regex_filter (19|20)\d → (9\d|10\d)/s [\d,]+ filtered`)
	b.awaitText(".group", `pair failover first http active (9\d|10\d)/s .*latency spare http standby 0/s`)
	b.await(edges, `^source/numbers>channel/queue moving, channel/queue>sink/first moving, channel/queue>sink/spare still$`)

	r.first.down.Store(true)
	b.awaitText("#verdict.warn", `Sink first is failing\. Its events go to spare\. .*503`)
	b.awaitText(card("sink/spare"), `active`)

	r.spare.down.Store(true)
	b.awaitText("#verdict.bad", `^Events are stuck in channel queue Channel queue is stuck with \d+ events, `+
		`because sink first is failing and sink spare is failing\. It holds back source numbers\. .*503`)
	b.awaitText(card("channel/queue"), `stuck \d+ queued ([7-9]\d|100)% full \S+s oldest 0 in/s 0 out/s`)
	b.await(edges, `^\S+ blocked, \S+ blocked, \S+ blocked$`)

	// One can copy an error while the page goes on changing.
	b.eval(`getSelection().selectAllChildren(document.querySelector("#verdict code"))`)
	b.await(`document.querySelector("#uptime").innerText != arguments[0]`, `true`, b.eval(`document.querySelector("#uptime").innerText`))
	b.await(`getSelection()`, `503`)

	r.first.down.Store(false)
	b.awaitText(card("sink/first"), `active`)

	// Someone who comes only now sees what happened.
	b.call("POST", "/refresh", object{}, nil)
	b.awaitText("#recent .over", `[\d:]{8} – [\d:]{8} Channel queue is stuck`)
	b.await(`[...document.querySelector(arguments[0]).points].some(p => p.y < 20)`, `true`, card("channel/queue")+" polyline")
	if complaints := b.complaints(); len(complaints) > 0 {
		t.Errorf("the console has %v", complaints)
	}
}

func TestPageThroughReloadsAndRestarts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b := openBrowser(t, r.url)
	b.awaitText("#verdict", `^Events are flowing$`)

	r.addUnrulySink(t)
	b.awaitText("#verdict", `Channel side is stuck with 1 event, .*`+unrulyShown)
	b.awaitText(card("sink/odd"), unrulyShown)
	b.awaitText("#recent", unrulyShown)
	r.reload(t, 1, `"<i>key</i>" = 1`)
	b.awaitText("#verdict", `A reload was rejected.*<i>key</i>`)
	b.await(`document.querySelectorAll("main img, main i, code *, .problem *").length`, `^0$`)
	if complaints := b.complaints(); len(complaints) > 0 {
		t.Errorf("the console has %v", complaints)
	}
	b.await(`(() => { try { document.body.innerHTML = "<i>" } catch (e) { return e } })()`, `TrustedHTML`)

	const background = `getComputedStyle(document.body).backgroundColor`
	b.await(background, `^rgb\(2\d\d, 2\d\d, 2\d\d\)$`)
	b.call("POST", "/goog/cdp/execute", object{"cmd": "Emulation.setEmulatedMedia",
		"params": object{"features": []object{{"name": "prefers-color-scheme", "value": "dark"}}}}, nil)
	b.await(background, `^rgb\(\d\d, \d\d, \d\d\)$`)

	b.call("POST", "/goog/cdp/execute", object{"cmd": "Emulation.setDeviceMetricsOverride",
		"params": object{"width": 360, "height": 800, "deviceScaleFactor": 1, "mobile": true}}, nil)
	b.awaitText(".route", `^into queue into side$`)
	b.await(`Math.max(...[...document.querySelectorAll(".card, .tile, code")].map(e => e.getBoundingClientRect().right)) <= 360`, `true`)

	r.agent.Signal(syscall.SIGSTOP)
	b.awaitText("[role=alert]", `^The agent is not answering\. What follows is how it stood at [\d:]{8}\.$`)
	r.agent.Signal(syscall.SIGCONT)
	b.awaitText("[role=alert]", `^$`)

	r.agent.Kill()
	b.await(`document.title`, `^Not answering`)
	r.save(t, "")
	r.start(t)
	b.await(`document.title`, `^Events are flowing`)
	b.awaitText(".card > h3 b", `^numbers queue first spare$`)
}
