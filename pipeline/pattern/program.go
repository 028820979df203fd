package pattern

import "github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"

// program is a graph of instructions.
type program struct {
	start *inst
	insts []*inst // by id; most come after those that they lead to
	first byteSet // of a fast program: the bytes that a match can start with

	// A search keeps numbers in slots: first the start and end of each group, then what the instructions need.
	slots    int
	runs     int // how many spans remember the run that they tried
	memoRows int
	// readsGroups is set if a backreference or a condition makes what matches depend on what was captured.
	// No failure can be remembered then.
	readsGroups bool
	// regular is set if every instruction looks at one character at most, and keeps no count.
	// The program then runs in linear time.
	regular bool
}

type opcode uint8

// Each instruction goes on to next, or else fails, unless its comment says otherwise.
const (
	opMatch    opcode = iota // end the search
	opFail                   // always fail
	opChar                   // take a character of class
	opCharBack               // take one backwards, in a lookbehind
	opLiteral                // take the bytes of literal
	opSpan                   // take from min to max characters of class
	opChoice                 // try each of branches
	opAssert                 // require a place
	opPeek                   // require, or if negated refuse, a character of class: next, or if backward just before
	opSave                   // store the position in slot
	opCopy                   // store the number from slot source in slot
	opIfEmpty                // go to next if the position is the one in slot, and otherwise to alt
	opReset                  // store 0 in slot
	opCount                  // add 1 to slot
	opIfCount                // go to next if slot has reached min, and otherwise to alt
	opIfGroup                // go to next if one of groups has matched, and otherwise to alt
	opBackref                // take the text of one of groups
	opMark                   // store the stack's height in slot, and the position after it; a lookaround ends up at alt
	opCut                    // forget the choices made since the opMark of slot
	opRewind                 // go back to the position of the opMark of slot
	opMemo                   // fail if the search has been here before, at this position
)

// greed says which lengths a span tries.
type greed uint8

const (
	greedy     greed = iota // the longest first
	lazy                    // the shortest first
	possessive              // the longest only
)

// maxBranches is the most that one opChoice has: a bit for each in a branchTable.
const maxBranches = 16

// branchTable says which branches of a choice can start with each byte.
type branchTable [endOfText + 1]uint16

// inst is an instruction. The comments of the opcodes say which fields each uses.
type inst struct {
	op       opcode
	greed    greed
	place    parse.Place
	negated  bool
	backward bool
	fold     bool
	once     bool // every match passes here exactly once, so what it stores need not be undone

	next     *inst
	class    *class
	slot     int
	min, max int
	follow   *byteTable // the bytes that can follow a span
	run      int        // the index of the run that a span remembers, or -1
	literal  string
	viable   *branchTable
	branches []*inst

	alt    *inst
	source int
	groups []int
	row    int // the first of an opMemo's rows

	id    int
	scope scope
	node  *parse.Node // for Explain: the piece of the expression that fails if this does
}

// scope is what surrounds an instruction, as far as that decides whether a failure there would happen again.
type scope struct {
	// cuttable is set in an atomic group or a lookaround. A path that leaves one does not come back for other choices.
	cuttable bool
	// shortcut is the opCut of the nearest of those, if all that matters about it is whether it is reached:
	// that is, if it is a lookaround with no groups.
	shortcut *inst
	// The rest is about the loops within the nearest of those.
	counted    bool  // one of them keeps a count
	loopStarts []int // the slots in which loops that may be empty keep the start of their round
}

// successors returns the instructions that in can go on to.
func (in *inst) successors() []*inst {
	switch in.op {
	case opMatch, opFail:
		return nil
	case opChoice:
		return in.branches
	case opIfEmpty, opIfCount, opIfGroup:
		return []*inst{in.next, in.alt}
	}
	return []*inst{in.next}
}
