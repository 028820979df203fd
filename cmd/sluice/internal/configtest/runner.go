package configtest

import (
	"context"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/cases"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/clock"
)

// runner runs cases one at a time, since it fixes the time, the local zone and the source of UUIDs for the whole process.
type runner struct {
	file    string
	options agent.Options
	tempDir string
	explain bool

	// config is the latest that was loaded, and setting what it was loaded with.
	config  *admin.Rehearsal
	setting cases.Setting
}

func (r *runner) run(ctx context.Context, c cases.ConfigCase) (cases.Outcome, error) {
	thaw := clock.Freeze(c.Now)
	defer thaw()
	uuid.SetRand(rand.NewChaCha8([32]byte{}))
	defer uuid.SetRand(nil)
	if err := r.load(c); err != nil {
		return cases.Outcome{}, err
	}
	got, err := c.Run(ctx, *r.config, r.explain)
	if err != nil && ctx.Err() == nil {
		return got, cli.Usagef("%w", err)
	}
	return got, ctx.Err()
}

// load reads the config with the case's variables and secret files, unless it already has.
func (r *runner) load(c cases.ConfigCase) error {
	if r.config != nil && maps.Equal(r.setting.Env, c.Env) && maps.Equal(r.setting.SecretFiles, c.SecretFiles) {
		return nil
	}
	zone, err := time.LoadLocation(c.Env["TZ"]) // UTC if it is empty
	if err != nil {
		return cli.Usagef("%s: env.TZ: %w", c.Place, err)
	}
	setLocalZone(zone)
	config, err := admin.LoadRehearsal(r.file, r.options, c.Env, c.SecretFiles, r.tempDir)
	if err != nil {
		return err
	}
	r.config = &config
	r.setting = c.Setting
	return nil
}

// setLocalZone changes the zone in place, since every call of [time.Now], in any goroutine, reads the pointer.
func setLocalZone(zone *time.Location) {
	_ = time.Local.String() // its first use loads the machine's zone, and must not come later
	*time.Local = *zone
}
