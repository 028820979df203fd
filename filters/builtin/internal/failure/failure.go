// Package failure decides what becomes of an event that an interceptor cannot handle.
package failure

import "github.com/sluice-stream/sluice/pipeline"

// Policy is embedded in an interceptor, and gives it the key failure_header.
type Policy struct {
	FailureHeader string `toml:"failure_header"`
}

// Each calls edit for each event. An event for which that fails becomes a dead letter or, if there is a failure
// header, goes on as it came, with the error's text in that header. The text must not quote the event.
//
// Intercept must return the result, which is that of [pipeline.Batch.CheckGrowth].
func (p Policy) Each(b *pipeline.Batch, edit func(pipeline.Event) error) error {
	for e := range b.All() {
		if err := b.CheckGrowth(e.Index()); err != nil {
			return err
		}
		switch err := edit(e); {
		case err == nil:
		case p.FailureHeader == "":
			e.Fail(err.Error())
		default:
			e.Restore()
			e.SetHeader(p.FailureHeader, []byte(err.Error()))
		}
	}
	return nil
}

// MarkFailure is for a failure of the interceptor's key "when". It sets the failure header, and reports whether there
// is one. An interceptor that hides data overrides it, since the event would go on unmasked.
func (p Policy) MarkFailure(e pipeline.Event, reason string) bool {
	if p.FailureHeader != "" {
		e.SetHeader(p.FailureHeader, []byte(reason))
	}
	return p.FailureHeader != ""
}
