package document

// Unedited implements [flat.Drafts].
func (t *tree) Unedited(draft uint32) (start, end uint32, ok bool) {
	first := &t.revisions[draft]
	root := &t.nodes[first.changed]
	return root.before.start, root.after.end, first.first == draft
}

// Print implements [flat.Drafts].
func (t *tree) Print(data []byte, draft uint32) []byte {
	root := t.rewind(draft)
	p := t.newPrinter(data)
	p.member(&t.nodes[root])
	return p.finish()
}

// printer writes JSON text. It copies parts that lie side by side in one piece, which is most of a document.
type printer struct {
	nodes   []node
	data    []byte
	out     []byte
	pending span // what is still to be copied
}

func (t *tree) newPrinter(data []byte) *printer {
	t.printer = printer{nodes: t.nodes, data: data, out: t.printer.out[:0]}
	return &t.printer
}

func (p *printer) member(n *node) {
	p.copy(n.before)
	p.value(n)
	p.copy(n.after)
}

func (p *printer) value(n *node) {
	if !n.edited {
		p.copy(n.value)
		return
	}
	p.copy(span{n.value.start, n.value.start + 1})
	written := false
	for at := n.first; at != 0; at = p.nodes[at].next {
		member := &p.nodes[at]
		switch {
		case member.removed:
			continue
		case !written:
			p.member(member)
		case p.continuesWith(member):
			p.pending.end = member.after.end
		default:
			p.comma()
			p.member(member)
		}
		written = true
	}
	p.copy(span{n.value.end - 1, n.value.end})
}

// continuesWith reports whether a comma and the whole of a member lie just behind what is pending.
func (p *printer) continuesWith(n *node) bool {
	inOnePiece := !n.edited && n.before.end == n.value.start && n.value.end == n.after.start
	return inOnePiece && n.before.start == p.pending.end+1 && p.data[p.pending.end] == ','
}

func (p *printer) comma() {
	if next := p.pending.end; int(next) < len(p.data) && p.data[next] == ',' {
		p.pending.end++
		return
	}
	p.out = append(p.finish(), ',')
}

func (p *printer) copy(s span) {
	switch s.start {
	case s.end:
	case p.pending.end:
		p.pending.end = s.end
	default:
		p.finish()
		p.pending = s
	}
}

// finish copies what is pending, and returns all that is written.
func (p *printer) finish() []byte {
	p.out = append(p.out, p.pending.of(p.data)...)
	p.pending.start = p.pending.end
	return p.out
}
