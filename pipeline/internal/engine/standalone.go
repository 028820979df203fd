package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

// OpenInterceptor makes an interceptor or selector outside any config, from the keys that its table would hold.
// Strings in keys are taken as they are. The caller closes it, if it is an [io.Closer].
func OpenInterceptor(ctx context.Context, d pipeline.Definition, keys map[string]any, env pipeline.Env) (pipeline.Interceptor, error) {
	value, err := config.Standalone(d, keys, env)
	if err != nil {
		return nil, &ConfigError{err}
	}
	interceptor, ok := value.(pipeline.Interceptor)
	if !ok {
		return nil, errors.New("a " + string(d.Kind) + " is not an interceptor")
	}
	if opener, ok := value.(pipeline.Opener); ok {
		err = opener.Open(ctx, env)
	}
	return interceptor, err
}

// OpenChain opens the interceptors that [config.LoadChain] finds, outside any agent. It asks newEnv for the environment
// of each. The caller closes those that it returns, even with an error, if they are an [io.Closer].
func OpenChain(ctx context.Context, file, name string, options Options, newEnv func(name string) pipeline.Env) ([]batches.Filter, error) {
	steps, err := config.LoadChain(file, name, options.ForConfig())
	if err != nil {
		return nil, &ConfigError{err}
	}
	var chain []batches.Filter
	for _, step := range steps {
		env := newEnv(step.Name)
		value, err := step.New(env)
		if opener, ok := value.(pipeline.Opener); ok && err == nil {
			err = opener.Open(ctx, env)
		}
		if err != nil {
			return chain, fmt.Errorf("%s: %w", step, err)
		}
		chain = append(chain, batches.Filter{Name: step.Label(), Interceptor: value.(pipeline.Interceptor), When: step.When})
	}
	return chain, nil
}
