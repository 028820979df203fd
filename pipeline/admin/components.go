package admin

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/engine"
)

// Builtins returns the channel and selector types that every agent has.
func Builtins() []pipeline.Definition { return engine.Builtins() }

// Schema returns the JSON Schema of the configs that these options allow, ready for [encoding/json].
func Schema(options agent.Options) any { return config.Schema(forEngine(options).ForConfig()) }

// OpenInterceptor makes an interceptor or selector outside any config, from the keys that its table would hold.
// Strings in keys are taken as they are. The caller closes it, if it is an [io.Closer].
func OpenInterceptor(ctx context.Context, d pipeline.Definition, keys map[string]any, env pipeline.Env) (pipeline.Interceptor, error) {
	return engine.OpenInterceptor(ctx, d, keys, env)
}
