// Package sealed marks the interfaces that only the engine implements, so that a release can add methods to them.
package sealed

// Interface is embedded in such an interface, and in each type that implements it.
type Interface interface{ onlyTheAgent() }
