// Package parse reads regular expressions, in Ruby's syntax or in RE2's, into one kind of tree.
package parse

import (
	"math"
	"slices"
)

// Tree is an expression that has been read.
type Tree struct {
	Root *Node
	// Names has each group's name or "", starting with that of the whole match.
	Names []string
	// Standard is set if package regexp accepts the expression. It then means just what it means there.
	Standard bool
}

// Kind says what a node matches.
type Kind uint8

// The kinds of node, with the fields that each uses.
const (
	Char      Kind = iota // one character of Set
	Sequence              // all of Subs, in turn; with none, the empty text
	Choice                // one of Subs, the first for preference
	Repeat                // Subs[0], from Min to Max times, and as few as possible if Lazy
	Capture               // Subs[0], as the group Groups[0]
	Atomic                // the first way in which Subs[0] matches, and no other
	Look                  // a place where Subs[0] matches, or does not if Negated: ahead, or Behind
	Assert                // a place of the kind Place
	Backref               // the text of one of Groups, in any letter case if Fold
	Condition             // Subs[0] if one of Groups has matched, and otherwise Subs[1]
)

// Place is a kind of position between characters.
type Place uint8

// The places that an Assert can ask for.
const (
	TextStart       Place = iota
	TextEnd               // \z
	LastLineEnd           // the end of the text, or just before a line feed that ends it
	LineStart             // the start of the text, or after any line feed
	RubyLineStart         // the same, but not after a line feed that ends the text
	LineEnd               // the end of the text, or before any line feed
	SearchStart           // \G
	WordBoundary          // with a character of the node's Set on just one side
	NotWordBoundary       // with one on both sides, or on neither
)

// Unbounded is the Max of a repeat that has no limit.
const Unbounded = math.MaxInt32

// Node is a piece of an expression.
type Node struct {
	Kind     Kind
	Offset   int // where the piece starts in the expression; 0 throughout a Standard tree
	Subs     []*Node
	Set      Set
	Place    Place
	Min, Max int
	Groups   []int

	Lazy, Negated, Behind, Fold bool
}

// Contains reports whether test holds for n or for any node below it.
func (n *Node) Contains(test func(*Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Subs, func(sub *Node) bool { return sub.Contains(test) })
}

// MayBeEmpty reports whether n can match without taking a character.
func (n *Node) MayBeEmpty() bool {
	switch n.Kind {
	case Char:
		return false
	case Sequence, Capture, Atomic:
		return !slices.ContainsFunc(n.Subs, func(sub *Node) bool { return !sub.MayBeEmpty() })
	case Choice, Condition:
		return slices.ContainsFunc(n.Subs, (*Node).MayBeEmpty)
	case Repeat:
		return n.Min == 0 || n.Subs[0].MayBeEmpty()
	}
	return true
}

// IsEmptyLoop reports whether n repeats without limit something that may be empty, as (a*)* does.
func (n *Node) IsEmptyLoop() bool {
	return n.Kind == Repeat && n.Max == Unbounded && n.Subs[0].MayBeEmpty()
}

// sequence joins nodes, and flattens the sequences among them.
func sequence(nodes ...*Node) *Node {
	var subs []*Node
	for _, n := range nodes {
		if n.Kind == Sequence {
			subs = append(subs, n.Subs...)
		} else {
			subs = append(subs, n)
		}
	}
	if len(subs) == 1 {
		return subs[0]
	}
	return &Node{Kind: Sequence, Subs: subs}
}

// choice joins alternatives. Single characters, as in a|b, become one set.
func choice(nodes ...*Node) *Node {
	if len(nodes) == 1 {
		return nodes[0]
	}
	var ranges []Range
	for _, n := range nodes {
		if n.Kind != Char {
			return &Node{Kind: Choice, Subs: nodes}
		}
		ranges = append(ranges, n.Set...)
	}
	return &Node{Kind: Char, Offset: nodes[0].Offset, Set: newSet(ranges...)}
}
