package pipeline

import "context"

// Kind is a role in the pipeline.
type Kind string

// The kinds of component. A config's table of each is its name plus "s".
const (
	KindSource      Kind = "source"
	KindInterceptor Kind = "interceptor"
	KindSelector    Kind = "selector"
	KindChannel     Kind = "channel"
	KindSink        Kind = "sink"
)

// Definition makes a component type known to an agent. The component is a struct, and the agent fills its
// tagged fields from the config:
//
//	URL     string        `toml:"url,required"`
//	Format  string        `toml:"format" default:"text" enum:"text,json"` // any letter case is accepted
//	Retries int           `toml:"retries" default:"3" min:"0" max:"10"`
//	Wait    time.Duration `toml:"wait" default:"30s" min:"1ms"`
//	Rules   Path          `toml:"rules" watch:"true"` // a change to the file counts as a change to the config
//	Parts   []Path        `toml:"parts" watch:"glob"` // the same, for all files of a directory or a glob
//
// A field may be a string, bool, integer or float, a [time.Duration], [Bytes], [Path] or [Secret], an
// [encoding.TextUnmarshaler], an any, or a struct, pointer, slice or string-keyed map of these. A pointer stays nil
// when its key is absent. An embedded struct's keys are the component's own. A lone value counts as a list of one.
//
// A value then lives through Check, Open, its work, and Close, if it is a [Checker], an [Opener] or an [io.Closer].
// Close is called only after Open has succeeded.
type Definition struct {
	Kind Kind
	// Type is what a config's key "type" says.
	Type string
	// Sample is a commented table for a config, with every key.
	Sample string
	// New returns a pointer to a zero component.
	New func() any
}

// DefineSource defines a type of source.
func DefineSource[T any, _ interface {
	*T
	Source
}](name, sample string) Definition {
	return define[T](KindSource, name, sample)
}

// DefineInterceptor defines a type of interceptor.
func DefineInterceptor[T any, _ interface {
	*T
	Interceptor
}](name, sample string) Definition {
	return define[T](KindInterceptor, name, sample)
}

// DefineSelector defines a type of selector: an interceptor that comes last, and chooses channels with [Event.Route].
// An event that it leaves with no channel is unrouted.
func DefineSelector[T any, _ interface {
	*T
	Interceptor
}](name, sample string) Definition {
	return define[T](KindSelector, name, sample)
}

// DefineSink defines a type of sink.
func DefineSink[T any, _ interface {
	*T
	Sink
}](name, sample string) Definition {
	return define[T](KindSink, name, sample)
}

func define[T any](kind Kind, name, sample string) Definition {
	return Definition{Kind: kind, Type: name, Sample: sample, New: func() any { return new(T) }}
}

// Checker is a component that validates or prepares its configuration.
type Checker interface {
	// Check may read files. It opens no connection, writes only under [Env.CacheDir], and holds nothing that needs
	// closing. It returns all mistakes at once: [KeyError]s, joined with [errors.Join].
	Check(env Env) error
}

// Opener is a component that needs its [Env], or something opened, before it works.
type Opener interface {
	// Open is tried again, on a new value, if it fails for a source or a sink. For other kinds that stops the
	// agent from starting. ctx bounds the call only.
	Open(ctx context.Context, env Env) error
}

// HasTraits is a component that tells the agent more about itself. Without it, a component has the zero traits of its
// kind.
type HasTraits[T SourceTraits | InterceptorTraits | SinkTraits] interface {
	// Traits is asked after Check, and also of values that are never opened.
	Traits() T
}
