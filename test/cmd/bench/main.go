// Command bench measures Sluice beside its peers, and prints the figures as Markdown. It needs Linux and the tools
// that test/tools.sh installs. TMPDIR chooses the disk.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/sluice-stream/sluice/test/internal/bench"
)

func main() {
	o := bench.Options{Report: os.Stdout, Progress: os.Stderr}
	jobs := flag.String("jobs", strings.Join(bench.Jobs(), ","), "the jobs to run")
	flag.IntVar(&o.Events, "events", bench.DefaultEvents, "lines in Sluice's access log; every other size and wait scales with it")
	flag.IntVar(&o.Repeat, "repeat", 3, "runs for each median")
	flag.StringVar(&o.Sluice, "sluice", "", "the `binary` to measure, in place of one built from this checkout")
	flag.Parse()
	o.Jobs = strings.Fields(strings.ReplaceAll(strings.ToLower(*jobs), ",", " "))
	if flag.NArg() > 0 {
		exit(2, fmt.Errorf("unexpected %q; name jobs with -jobs a,b", flag.Arg(0)))
	}
	if err := o.Check(); err != nil {
		exit(2, err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := bench.Run(ctx, o); err != nil {
		exit(1, err)
	}
}

func exit(code int, err error) {
	fmt.Fprintln(os.Stderr, "bench:", err)
	os.Exit(code)
}
