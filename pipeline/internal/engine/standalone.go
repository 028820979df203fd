package engine

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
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
