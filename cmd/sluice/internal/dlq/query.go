package dlq

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// maxIDs bounds the ids that one command may name.
const maxIDs = 10_000

// onLetters makes cmd a command on the dead letters that its flags and its arguments, which are ids, choose.
func onLetters(app *cli.App, cmd *cobra.Command, run func(*admin.Agent, admin.DeadLetterQuery) error) *cobra.Command {
	var q admin.DeadLetterQuery
	flags := cmd.Flags()
	flags.StringVar(&q.Component, "component", "", "only those from this source, or that failed at this filter or sink")
	flags.StringVar(&q.Reason, "reason", "", "only those whose reason contains this `text`")
	flags.Func("since", "only those from this `time` on: 2026-01-05, 2026-01-05T09:00:00Z, or an age such as 2h or 7d",
		timeFlag(&q.Since))
	flags.Func("until", "only those before this `time`", timeFlag(&q.Until))
	return app.OnAgent(cmd, 0, maxIDs, func(a *admin.Agent, args []string) error {
		for _, arg := range args {
			id, err := pipeline.ParseID([]byte(arg))
			if err != nil {
				return cli.Usagef("%q: %v, as `sluice dlq list` prints it", arg, err)
			}
			q.IDs = append(q.IDs, id)
		}
		return run(a, q)
	})
}

// timeFlag reads a moment, in UTC unless it says otherwise, or an age.
func timeFlag(target *time.Time) func(string) error {
	return func(text string) (err error) {
		if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil && strings.HasSuffix(text, "d") {
			*target = time.Now().AddDate(0, 0, -days)
			return nil
		}
		if age, err := time.ParseDuration(text); err == nil {
			*target = time.Now().Add(-age)
			return nil
		}
		for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
			if *target, err = time.Parse(layout, text); err == nil {
				return nil
			}
		}
		return cli.Usagef("write a time like 2026-01-05T09:00:00Z or 2026-01-05, or an age like 2h or 7d")
	}
}
