package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/filters/sdk/go/sluicetest"
)

func TestReplay(t *testing.T) {
	filter, err := sluicetest.Start(sluicetest.Config{Params: map[string]string{"timers": "true"}})
	if err != nil {
		t.Fatal(err)
	}
	in, err := os.ReadFile("in.txt")
	if err != nil {
		t.Fatal(err)
	}
	var out []byte
	for line := range strings.Lines(string(in)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		e := sluicetest.Event{Body: cells[0], Headers: map[string]string{}}
		for i := 1; i < len(cells); i += 2 {
			e.Headers[cells[i]] = cells[i+1]
		}
		result := filter.Send(e)
		for _, e := range result.Events {
			out = fmt.Appendf(out, "%s\t%s\t", e.Body, e.Headers["got"])
		}
		out = fmt.Appendf(out, "%d\n", len(result.Failures))
	}
	if err := os.WriteFile("out.txt", out, 0o600); err != nil {
		t.Fatal(err)
	}
}
