// Package native joins the SDK to the package sluicetest outside Wasm, where there are no imports and exports.
package native

// Guest stands for a module's exports.
type Guest interface {
	// Init reports whether the filter asks for state, and for timers.
	Init(params map[string]string) (keepsState, hasTimers bool)
	// Process takes a batch of one event. A nil body is a missing one.
	Process(body []byte, headers map[string]string)
	// ProcessTimers takes an empty batch.
	ProcessTimers()
	Tick(last bool)
	// Reply returns the records of the current call or step.
	Reply() []byte
}

// Host stands for a module's imports. Nil bytes mean that there is no value.
type Host interface {
	File(name string) []byte
	Field(path string) []byte
	Body() []byte
	IsJSON() bool
	Next() int32
	TimerKey() []byte
	State() State
}

// State stands for the imports that only a filter with state may call.
type State interface {
	Get(key string) []byte
	Put(key, value string, ttl int64)
	Add(key string, n, ttl int64) int64
	Delete(key string)
	// Scan returns the first entry with the prefix whose key is from or sorts after it.
	Scan(prefix, from string) (key, value string, found bool)
	Time() int64
	Watermark() int64
	SetTimer(key string, at int64, clock bool)
	CancelTimer(key string, clock bool)
}

// NewGuest returns a new instance of the registered filter. The SDK sets it.
var NewGuest func() Guest

// Current is the host of the call under way, or nil. The package sluicetest sets it.
var Current Host
