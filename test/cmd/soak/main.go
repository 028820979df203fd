// Command soak runs an agent under load through Kafka, a Wasm filter, file channels, Elasticsearch and HDFS, with
// kills, reloads and server restarts. It exits with 1 if a guarantee is broken or the agent leaks.
// It needs Linux, a JDK and Maven. TMPDIR chooses the disk.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/test/internal/soak"
)

func main() {
	o := soak.Options{Report: os.Stdout, Progress: os.Stderr}
	flag.DurationVar(&o.Duration, "duration", 20*time.Minute, "how long the load and the faults last")
	flag.IntVar(&o.Rate, "rate", 1000, "lines a second, for each of two logs")
	flag.Uint64Var(&o.Seed, "seed", 0, "repeat the schedule of faults of an earlier run")
	flag.StringVar(&o.Sluice, "sluice", "", "the `binary` to run, in place of one built from this checkout")
	flag.Parse()
	if flag.NArg() > 0 {
		exit(2, fmt.Errorf("unexpected %q; set the length with -duration 5m", flag.Arg(0)))
	}
	if err := o.Check(); err != nil {
		exit(2, err)
	}
	if o.Seed == 0 {
		o.Seed = 1 + rand.Uint64N(1_000_000)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := soak.Run(ctx, o); err != nil {
		exit(1, err)
	}
	fmt.Println("Every check holds.")
}

func exit(code int, err error) {
	fmt.Fprintln(os.Stderr, "soak:", err)
	os.Exit(code)
}
