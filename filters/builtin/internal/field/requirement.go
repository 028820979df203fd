package field

import "github.com/sluice-stream/sluice/pipeline"

// Requirement is embedded beside [Input], and gives an interceptor the key required.
type Requirement struct {
	// Required makes it a failure if an event lacks the field or header to read.
	Required bool `toml:"required" default:"true"`
}

// TextOf is like [Input.Read]. It returns nil and no error for an event that is to go on unchanged.
func (r Requirement) TextOf(in *Input, e pipeline.Event) ([]byte, error) {
	text, err := in.Read(e)
	switch {
	case !in.lacks(err):
		return text, err
	case !r.Required:
		return nil, nil
	case in.FromField != "" && e.Header(in.header) != nil:
		return nil, in.inHeader
	}
	return nil, in.required
}
