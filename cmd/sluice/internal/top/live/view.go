// Package live turns a series of an agent's statuses into what a person wants to know: how fast events move, where
// they are stuck, and why. The web page, `sluice top` and the progress line all show its [View].
package live

import (
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// Level says how much attention something needs.
type Level string

// The levels. Only a node is ever quiet.
const (
	Quiet Level = "quiet"
	OK    Level = "ok"
	Warn  Level = "warn"
	Bad   Level = "bad"
)

// View is an agent over the last few seconds. Rates are events a second. Its text is not escaped for any medium.
type View struct {
	Time   time.Time `json:"time"`
	Uptime string    `json:"uptime"`
	// Verdict sums the findings up in a few words, and Level is the worst of theirs.
	Verdict  string    `json:"verdict"`
	Level    Level     `json:"level"`
	Findings []Finding `json:"findings"`
	Total    Total     `json:"total"`
	// Nodes holds each source followed by its steps, then the channels, then the sinks.
	Nodes []*Node `json:"nodes"`
}

// Total describes the whole agent.
type Total struct {
	In          float64 `json:"in"`
	Out         float64 `json:"out"`
	Read        int64   `json:"read"`
	Delivered   int64   `json:"delivered"`
	Lost        int64   `json:"lost"`
	Queued      int     `json:"queued"`
	DeadLetters int     `json:"deadLetters"`
	Oldest      string  `json:"oldest"`
}

// Node is one component.
type Node struct {
	// ID tells it from all others, and is the same in every view.
	ID   string        `json:"id"`
	Kind pipeline.Kind `json:"kind"`
	Name string        `json:"name"`
	Type string        `json:"type"`

	Source    string   `json:"source"`
	Channels  []string `json:"channels"`
	Group     string   `json:"group"`
	Processor string   `json:"processor"`

	// State is a word or two, such as "held back", and Problem is the component's own error.
	State   string `json:"state"`
	Level   Level  `json:"level"`
	Problem string `json:"problem"`

	In           float64 `json:"in"`
	Out          float64 `json:"out"`
	Filtered     int64   `json:"filtered"`
	DeadLettered int64   `json:"deadLettered"`
	Lost         int64   `json:"lost"`
	FailedWrites int64   `json:"failedWrites"`

	// Lag is what a source has yet to read, with its unit.
	Lag string `json:"lag"`
	// Queued, Fill and Oldest describe a channel. Fill goes from 0 to 1, and is nil if there is no bound.
	Queued int      `json:"queued"`
	Fill   *float64 `json:"fill"`
	Oldest string   `json:"oldest"`
	// Latency is the mean for the events that a sink has just delivered.
	Latency string `json:"latency"`

	rejecting, losing float64       // rates
	waited            time.Duration // by a channel's oldest event
	age               time.Duration // of the component
	holding           bool          // a source has events in hand
	held              bool          // by a full store of dead letters
	active            bool
}

// Finding is one thing that is wrong.
type Finding struct {
	// Key is the same in every view while the same thing is wrong.
	Key   string `json:"-"`
	Level Level  `json:"level"`
	Text  string `json:"text"`
	// Cause is the error behind it, if there is one.
	Cause string `json:"cause"`

	verdict string
}
