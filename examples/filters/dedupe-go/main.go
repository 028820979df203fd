// This filter drops a JSON event whose id it has seen lately. It remembers a fixed number of ids, until a restart.
//
//	[interceptors.dedupe]
//	type = "wasm"
//	module = "filter.wasm" # sluice filter build
//	params = { field = "id", remember = 100000 } # the defaults
package main

import (
	"crypto/sha256"
	"errors"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

// digest stands for an id of any length. At 128 bits a clash, which would drop a good event, does not happen.
type digest [16]byte

type dedupe struct {
	field string
	seen  map[digest]struct{}
	// ring holds the keys of seen. Once it is full, the one at oldest makes way.
	ring   []digest
	oldest int
}

func (d *dedupe) setup(s *sluice.Setup) error {
	remember, err := s.IntParam("remember", 100_000)
	if err != nil {
		return err
	}
	if remember < 1 || remember > 1_000_000 {
		return errors.New("param remember: must be from 1 to 1000000")
	}
	d.field = s.Param("field", "id")
	d.seen = map[digest]struct{}{}
	d.ring = make([]digest, 0, remember)
	s.SingleInstance() // or each instance would see only some of the ids
	return nil
}

func (d *dedupe) process(e *sluice.Event) error {
	id := sluice.JSON(e.Body()).Get(d.field)
	if id == nil || id.IsNull() {
		e.Count("without_id", 1)
		return nil
	}
	sum := sha256.Sum256(id.Text())
	key := digest(sum[:])
	if _, duplicate := d.seen[key]; duplicate {
		e.Count("duplicates", 1)
		e.Drop()
		return nil
	}
	d.remember(key)
	return nil
}

func (d *dedupe) remember(key digest) {
	if len(d.ring) < cap(d.ring) {
		d.ring = append(d.ring, key)
	} else {
		delete(d.seen, d.ring[d.oldest])
		d.ring[d.oldest] = key
		d.oldest = (d.oldest + 1) % len(d.ring)
	}
	d.seen[key] = struct{}{}
}

func init() {
	var d dedupe
	sluice.Register(sluice.Filter{Setup: d.setup, Process: d.process})
}

func main() {}
