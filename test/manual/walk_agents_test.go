//go:build integration

package manual

import (
	"strings"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func replayDeadLetters(r *reader) {
	r.Shell = withParser(r.t, map[string]string{"a.log": accesslog.Nth(1).Line() + "\n", "agent.toml": `
		sources.logs = { type = "taildir", paths = "a.log", interceptors = "search", channels = "c" }
		interceptors.search = { type = "json_extract", headers.status = "status" }
		channels.c.type = "memory"
		sinks.out = { type = "null", channel = "c" }`})
	r.Run(r.t, 1, "run", "agent.toml", "--drain")
	r.nextPrints("replayed 1 dead letter")
}

func changeARunningAgent(r *reader) {
	r.Shell = withParser(r.t, map[string]string{"a.log": accesslog.Log(0, 1000), "mine/cases/.keep": "", "agent.toml": `
		sources.logs = { type = "exec", command = "while cat a.log; do sleep 0.1; done", interceptors = "parse", channels = "c" }
		interceptors.parse = { type = "wasm", module = "parse.wasm" }
		channels.c.type = "memory"
		sinks.out = { type = "null", channel = "c" }`})
	r.Append(r.t, "mine/filter.wasm", "\x00\x04\x03new") // a custom section
	agent := r.Start(r.t, "run", "agent.toml")
	agent.AwaitLog("the agent is running")
	r.nextPrints("100.0%")
	agent.AwaitLog(`changed="interceptor parse"`)
	agent.Stop()
}

func swapForFlume(r *reader) {
	r.Shell = withParser(r.t, map[string]string{"conf/flume.conf": `
		a1.sources = r1
		a1.channels = c1
		a1.sinks = k1
		a1.sources.r1.type = TAILDIR
		a1.sources.r1.channels = c1
		a1.sources.r1.filegroups = g
		a1.sources.r1.filegroups.g = logs/a.log
		a1.sources.r1.interceptors = i1
		a1.channels.c1.type = memory
		a1.sinks.k1.type = logger
		a1.sinks.k1.channel = c1
		` + r.code("properties"), "logs/a.log": accesslog.Nth(1).Line() + "\n"})
	r.export("HOME=" + r.Dir)
	r.next()
	binary.WantText(r.t, r.Read(r.t, "agent.toml"), `field = "ts"`, `timeout = "2s"`)

	agent := r.Start(r.t, strings.Fields(r.take().text)[1:]...)
	agent.AwaitLog(`{\"ip\":`)
	agent.Stop()

	r.Append(r.t, "logs/a.log", accesslog.Nth(2).Line()+"\n")
	_, log := r.sh(r.inline("sluice run agent.toml --drain"))
	binary.WantText(r.t, log, "1 event read and 1 delivered")
}

// sendHello runs a source as its page configures it, for the page's command to send to.
func sendHello(port string) func(*reader) {
	return func(r *reader) {
		r.movePort(port)
		r.write("agent.toml", r.edited(r.code("toml"))+`
			[channels.main]
			type = "memory"
			[sinks.out]
			type = "console"
			channel = "main"`)
		agent := r.Start(r.t, "run", "agent.toml")
		agent.AwaitLog("listening")
		r.next()
		agent.Until("it prints the event", func() bool { return strings.HasSuffix(agent.Stdout(), "hello\n") })
		agent.Stop()
	}
}
