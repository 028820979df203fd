// Command guest is a filter that speaks the raw ABI, and does what each body tells it to.
package main

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	params = map[string]string{}
	seen   int
	hoard  [][]byte
)

func main() {}

func configure() {
	if reason, ok := params["refuse"]; ok {
		write(opFail, "", reason)
	}
	control.flags = number(params["flags"])
	control.tickMS = number(params["tick_ms"])
}

func onTick(last uint32) {
	if params["tick"] == "panic" && seen > 0 {
		panic("bad tick")
	}
	write(opEmit, "", "seen "+strconv.Itoa(seen))
	write(aimed|opSetHeader, "last", strconv.Itoa(int(last)))
}

func handle(event row) {
	seen++
	if channel, ok := params["route"]; ok {
		write(opRoute, channel, "")
	}
	if event.first.len == 1<<32-1 {
		write(opSetBody, "", "was missing")
		return
	}
	for step := range strings.SplitSeq(event.first.String(), ";") {
		verb, arg, _ := strings.Cut(step, " ")
		behave(verb, arg, event)
		misbehave(verb, arg)
	}
}

func behave(verb, arg string, event row) {
	switch verb {
	case "ok":
		write(opEmit, "", "child "+arg)
		write(opDrop, "", "")
	case "op":
		parts := strings.Split(arg+",,", ",")
		write(uint16(number(parts[0])), parts[1], parts[2])
	case "count":
		write(opCount, arg, "\x02\x00\x00\x00\x00\x00\x00\x00")
	case "tally":
		write(opSetBody, "", strconv.Itoa(seen))
	case "headers":
		var pairs []string
		for _, pair := range rows(event.second) {
			pairs = append(pairs, pair.first.String()+":"+pair.second.String())
		}
		write(opSetBody, "", strings.Join(pairs, ","))
	case "params":
		for _, name := range slices.Sorted(maps.Keys(params)) {
			write(opSetHeader, name, params[name])
		}
	case "env":
		write(opSetBody, "", strings.Join(os.Environ(), ","))
	case "open":
		_, err := os.ReadFile(arg)
		write(opSetBody, "", "opened "+strconv.FormatBool(err == nil))
	case "lookup":
		name := []byte(arg)
		into := slices.Repeat([]byte("."), 4)
		size := hostReadFile(spanOf(name).ptr, spanOf(name).len, spanOf(into).ptr, 4)
		write(opSetBody, "", strconv.Itoa(int(size))+" "+string(into))
	case "now":
		write(opSetBody, "", strconv.FormatInt(hostNow(), 10))
		write(opEmit, "", strconv.FormatInt(time.Now().UnixNano(), 10))
	case "random":
		bytes := make([]byte, 16)
		hostRandom(spanOf(bytes).ptr, 16)
		write(opSetBody, "", string(bytes))
	case "log":
		line := []byte(arg)
		hostLog(2, spanOf(line).ptr, spanOf(line).len)
	case "print":
		println(arg)
	}
}

func misbehave(verb, arg string) {
	switch verb {
	case "panic":
		panic(arg)
	case "abort":
		message := []byte(arg)
		hostAbort(spanOf(message).ptr, spanOf(message).len)
	case "exit":
		os.Exit(3)
	case "spin":
		for {
		}
	case "sleep":
		d, _ := time.ParseDuration(arg)
		time.Sleep(d)
	case "recurse":
		recurse([4096]byte{})
	case "leak":
		hoard = append(hoard, make([]byte, number(arg)))
	case "hog":
		for {
			hoard = append(hoard, make([]byte, 1<<20))
		}
	case "pad":
		write(opSetBody, "", strings.Repeat("x", int(number(arg))))
	case "stray":
		hostLog(1, 1<<32-2, 100)
	case "overrun":
		write(opDrop, "", "")
		reply[len(reply)-1] = 0xff // the top of value_len
	}
}

func recurse(frame [4096]byte) byte { return recurse(frame) + frame[0] }

func number(text string) uint32 {
	n, _ := strconv.ParseUint(text, 0, 32)
	return uint32(n)
}
