package pattern

import "github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"

// addGuards lets choices and spans look at the next byte, and leave out the paths that cannot start with it.
func addGuards(p *program) {
	first := firstBytes(p)
	branchTables := map[[maxBranches]byteSet]*branchTable{}
	followTables := map[byteSet]*byteTable{}
	for _, in := range p.insts {
		switch in.op {
		case opChoice:
			var sets [maxBranches]byteSet
			for i, branch := range in.branches {
				sets[i] = first[branch.id]
			}
			if branchTables[sets] == nil {
				branchTables[sets] = newBranchTable(sets[:len(in.branches)])
			}
			in.viable = branchTables[sets]
		case opSpan:
			follow := first[in.next.id]
			if followTables[follow] == nil {
				followTables[follow] = follow.table()
			}
			in.follow = followTables[follow]
			// If nothing that follows can start with a member, only the longest span can match.
			if in.min == in.max || follow.intersect(in.class.bytes) == (byteSet{}) {
				in.greed = possessive
			}
		}
	}
	p.first = first[p.start.id]
}

func newBranchTable(sets []byteSet) *branchTable {
	table := new(branchTable)
	for i, set := range sets {
		for b := range table {
			if set.has(b) {
				table[b] |= 1 << i
			}
		}
	}
	return table
}

// firstBytes returns, for each instruction, the bytes at which a path from there can get anywhere.
// The sets grow until none changes, since loops make them depend on each other.
func firstBytes(p *program) []byteSet {
	first := make([]byteSet, len(p.insts))
	for changed := true; changed; {
		changed = false
		for _, in := range p.insts {
			set := firstBytesOf(in, first)
			changed = changed || set != first[in.id]
			first[in.id] = set
		}
	}
	return first
}

func firstBytesOf(in *inst, first []byteSet) (set byteSet) {
	for _, next := range in.successors() {
		set = set.union(first[next.id])
	}
	switch {
	case in.op == opCut: // to reach it has an effect, even if what follows fails
		return anyByte
	case in.op == opMatch, in.op == opCharBack, in.op == opBackref:
		return anyByte
	case in.op == opLiteral:
		return bytesOf(int(in.literal[0]))
	case in.op == opChar, in.op == opSpan && in.min > 0:
		return in.class.bytes
	case in.op == opSpan:
		return set.union(in.class.bytes)
	case in.op == opMark && in.alt != nil:
		return first[in.alt.id]
	case in.op == opPeek && !in.backward && in.negated:
		return set.without(in.class.bytes.without(nonASCIIBytes))
	case in.op == opPeek && !in.backward:
		return set.intersect(in.class.bytes)
	case in.op == opAssert && in.place == parse.TextEnd:
		return set.intersect(bytesOf(endOfText))
	case in.op == opAssert && (in.place == parse.LineEnd || in.place == parse.LastLineEnd):
		return set.intersect(bytesOf('\n', endOfText))
	}
	return set
}
