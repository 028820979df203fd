// Package script is the contract between the component of type "script" and the languages that it runs.
package script

import (
	"context"
	"log/slog"

	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
)

// A Source is a user's script.
type Source struct {
	// Name is what errors call the script: its file's name, or "source" if it is written in the config. Its extension
	// is the file's.
	Name string
	// Path is the script's file, and is empty if the script is written in the config.
	Path string
	// Dir is where its imports are looked for: beside the file, or else beside the config.
	Dir  string
	Text string
	// Language is the config's key of that name, which may be empty for a file.
	Language string
}

// Env is what a language may use to load a script.
type Env struct {
	// CacheDir is for sandbox.Compile. It is empty if nothing may be written.
	CacheDir string
	Log      *slog.Logger
	// Reads is told of each file that the script imports, even if loading then fails. A change to one reloads the script.
	Reads func(path string)
}

// A Language loads a script. Its errors name the script's own file and line. It never downloads.
type Language func(ctx context.Context, source Source, env Env) (Program, error)

// A Program is a script together with its interpreter. Later changes to the script's files do not affect it.
type Program interface {
	// HasConstant reports whether text appears literally in the script, so that it may name a counter.
	HasConstant(text string) bool
	// Start makes an instance and gives it its params. If the script refuses them, the error is a [reactor.Refusal].
	// The instance may have the method Traits() step.Traits.
	Start(ctx context.Context, config reactor.Config) (pool.Guest, error)
}
