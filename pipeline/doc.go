// Package pipeline defines Sluice's events and the contracts of the components they pass through:
//
//	source ─ interceptors ─ selector ─ channel ─ sink
//
// A component is one struct. Its tagged fields are its configuration (see [Definition]) and its methods are
// its contract. Batching, deadlines, backoff, positions, counters and dead letters belong to the agent, so a
// component holds only what is particular to it. Package agent runs components; package agenttest tests them.
package pipeline
