// Package java runs Flume's interceptors, selectors, sources and sinks, unchanged, in a child JVM. They are not
// sandboxed. Components with the same Java, class path and options share one JVM, as they would in Flume.
package java

import (
	_ "embed"

	"github.com/sluice-stream/sluice/pipeline"
)

var (
	//go:embed interceptor.toml
	interceptorSample string
	//go:embed selector.toml
	selectorSample string
	//go:embed source.toml
	sourceSample string
	//go:embed sink.toml
	sinkSample string
)

// The components of type "java".
var (
	Interceptor = pipeline.DefineInterceptor[interceptor]("java", interceptorSample)
	Selector    = pipeline.DefineSelector[selector]("java", selectorSample)
	Source      = pipeline.DefineSource[source]("java", sourceSample)
	Sink        = pipeline.DefineSink[sink]("java", sinkSample)
)

// unsandboxed starts what `sluice check` says of each path with a plugin on it.
const unsandboxed = "a Java plugin is not sandboxed: it can do all that the agent's user can"
