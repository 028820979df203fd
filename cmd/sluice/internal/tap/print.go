package tap

import (
	"fmt"
	"io"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

func textPrinter(step bool) printer {
	return func(out io.Writer, _ int, e admin.Effect) {
		if !step {
			fmt.Fprintln(out, cli.EventLine(e.In))
			return
		}
		fmt.Fprintln(out, "before ", cli.EventLine(e.In))
		for _, line := range cli.OutcomeLines(e) {
			fmt.Fprintln(out, "after  ", line)
		}
		fmt.Fprintln(out)
	}
}

func jsonPrinter(step bool) printer {
	return func(out io.Writer, _ int, e admin.Effect) {
		if !step {
			_ = cli.JSONLines(out).Encode(cli.EventOf(e.In))
			return
		}
		line := struct {
			cli.Event
			Out     []cli.Event `json:"out"`
			Dropped bool        `json:"dropped,omitempty"`
			Failed  *string     `json:"failed,omitempty"`
			Held    bool        `json:"held,omitempty"`
		}{Event: cli.EventOf(e.In), Out: []cli.Event{}, Dropped: e.Dropped, Held: e.Held}
		if e.Failed {
			line.Failed = &e.Reason
		}
		for _, result := range e.Out {
			line.Out = append(line.Out, cli.EventOf(result))
		}
		_ = cli.JSONLines(out).Encode(line)
	}
}
