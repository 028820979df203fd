// Package pipeline defines Sluice's events and the contracts of the components they pass through:
//
//	source ─ interceptors ─ selector ─ channel ─ sink
//
// A component is one struct. Its tagged fields are its configuration (see [Definition]) and its methods are
// its contract. Batching, deadlines, backoff, positions, counters and dead letters belong to the agent, so a
// component holds only what is particular to it. Package agent runs components; package agenttest tests them.
//
// Most components need one method:
//
//   - a [Source] has Run, and sends batches to its [Intake];
//   - an [Interceptor] or a selector has Intercept, and edits a [Batch] through its [Event]s;
//   - a [Sink] has Write.
//
// Any component may also be a [Checker], an [Opener] or an [io.Closer], and may describe itself through [HasTraits].
// A filter that emits events as time passes is a [Ticker]. Package transaction has the contracts of a channel, and of a
// sink that delivers exactly once.
//
// Only the agent implements [Intake] and [Origin], so they may gain methods. A fake in a test embeds the interface.
package pipeline
