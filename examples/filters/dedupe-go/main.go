// This filter drops a JSON event whose id it has seen lately. The agent keeps the ids, so they survive a restart.
// The built-in dedupe does the same with no code.
//
//	[interceptors.dedupe]
//	type = "wasm"
//	module = "filter.wasm" # sluice filter build
//	params = { field = "id", within = "1h" } # the defaults
package main

import (
	"crypto/sha256"
	"errors"
	"time"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

type dedupe struct {
	field  string
	within time.Duration
}

func (d *dedupe) setup(s *sluice.Setup) error {
	within, err := time.ParseDuration(s.Param("within", "1h"))
	if err != nil || within <= 0 {
		return errors.New(`param within: must be a duration such as "1h"`)
	}
	d.within = within
	d.field = s.Param("field", "id")
	s.KeepState()
	return nil
}

func (d *dedupe) process(e *sluice.Event) error {
	var id sluice.JSON
	if e.IsJSON() {
		id = e.Get(d.field)
	}
	if id == nil || id.IsNull() {
		e.Count("without_id", 1)
		return nil
	}
	key := keyFor(id.Text())
	if e.State().Get(key) != nil {
		e.Count("duplicates", 1)
		e.Drop()
		return nil
	}
	e.State().Put(key, nil, d.within)
	return nil
}

// keyFor returns a hash in place of a long id, since a key may have only 4 KiB.
func keyFor(id []byte) []byte {
	if len(id) <= 64 {
		return id
	}
	sum := sha256.Sum256(id)
	return sum[:]
}

func init() {
	var d dedupe
	sluice.Register(sluice.Filter{Setup: d.setup, Process: d.process})
}

func main() {}
