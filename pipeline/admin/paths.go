package admin

import "github.com/sluice-stream/sluice/pipeline/internal/checkpoint"

// Path leads from a source, through a channel, to a sink or a sink group. It says what it guarantees.
type Path = checkpoint.Path

// Node is a component on a [Path].
type Node = checkpoint.Node

// Paths returns every path of the config.
func (a *Agent) Paths() []Path { return a.engine.Paths() }
