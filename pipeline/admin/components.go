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

// DescribeInterceptor looks up an interceptor in a config file, of which it reads no other part.
func DescribeInterceptor(file, name string, options agent.Options) (Description, error) {
	return engine.DescribeInterceptor(file, name, forEngine(options))
}

// OpenChain opens the interceptor of a config that has this name, or else the interceptors of the source that has it.
// The name may be empty if there is no choice. It reads no other part of the config, and asks newEnv for the
// environment of each. The caller closes those that it returns, even with an error, if they are an [io.Closer].
func OpenChain(ctx context.Context, file, name string, options agent.Options, newEnv func(name string) pipeline.Env) ([]Filter, error) {
	return engine.OpenChain(ctx, file, name, forEngine(options), newEnv)
}
