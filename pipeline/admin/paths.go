package admin

import "github.com/sluice-stream/sluice/pipeline/internal/engine"

// Path leads from a source, through a channel, to a sink or a sink group. It says what it guarantees.
type Path = engine.Path

// Node is a component on a [Path].
type Node = engine.Node

// Paths returns every path of the config.
func (a *Agent) Paths() []Path { return a.engine.Paths() }
