// Package demo holds the commands demo and init, and the made-up log that both use.
package demo

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

// parse.wasm is examples/filters/access-log-rust. `go generate ./cmd/...` builds it again.
//
//go:generate sh -c "cd ../../../../examples/filters/access-log-rust && RUSTFLAGS=\"-C target-feature=+simd128 --remap-path-prefix=$DOLLAR(cd ../../.. && pwd)=.\" cargo build --release --target-dir target/embedded"
//go:generate install -m 644 ../../../../examples/filters/access-log-rust/target/embedded/wasm32-unknown-unknown/release/access_log.wasm parse.wasm
//go:embed parse.wasm
var module []byte

// writeLog writes lines of a made-up access log, the same every time.
func writeLog(to io.Writer, lines int) error {
	paths := []string{"/", "/healthz", "/cart", "/api/orders/1042", "/img/logo.png", "/search?q=kettle"}
	statuses := []int{200, 200, 200, 200, 304, 404, 500}
	agents := []string{"curl/8.4.0", "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"}
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

	out := bufio.NewWriter(to)
	for i := range lines {
		fmt.Fprintf(out, "192.0.2.%d - - [%s] \"GET %s HTTP/1.1\" %d %d \"-\" %q\n",
			1+random.IntN(250), start.Add(time.Duration(i)*time.Second).Format("02/Jan/2006:15:04:05 -0700"),
			paths[i%len(paths)], statuses[random.IntN(len(statuses))], random.IntN(9000), agents[random.IntN(len(agents))])
	}
	return out.Flush()
}
