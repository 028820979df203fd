// Package flat is the memory behind pipeline.Batch and pipeline.Event: one array of bytes, one table of headers and one
// index of events, all pooled. Bytes are only ever appended, so an edit leaves the earlier form of an event readable.
//
// Package pipeline shows a component's part of these types, and states the contract of each method there.
// Package batches shows the engine's part.
package flat
