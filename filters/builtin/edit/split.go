package edit

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// maxSplitMemory bounds all that is made of one event. Between events, [pipeline.Batch.CheckGrowth] bounds the batch.
const maxSplitMemory = 192 << 20

var errSplitTooLarge = fmt.Errorf("the new events take more than %d MiB, as each has a copy of the other fields; "+
	"remove large fields before the split, or send smaller arrays", maxSplitMemory>>20)

type splitter struct{ place expression.Place }

func (k *stepKeys) compileSplit() (action, error) {
	place, err := parsePlace(*k.Split)
	if err != nil {
		return nil, err
	}
	if place.IsHeader() {
		return nil, errors.New(`a header is text; name a field that holds an array, as in split = "body.items"`)
	}
	return splitter{place}.split, nil
}

// split emits an event for each element, and runs the later steps on it.
func (s splitter) split(ed *editor, e pipeline.Event) error {
	root, _ := document.Of(e)
	field := root.Find(s.place.Path)
	if field.Kind() != document.Array {
		return nil
	}
	array := field.Value()
	count := countElements(array)
	if count == 0 {
		return nil
	}
	var before, after []byte
	if !s.place.IsBody() {
		before, after = root.FindToEdit(s.place.Path).Around()
	}
	if ed.splitLimit == 0 {
		ed.splitLimit = ed.batch.Memory() + maxSplitMemory
	}
	if ed.batch.Memory()+len(array)+count*(len(before)+len(after)) > ed.splitLimit {
		return errSplitTooLarge
	}

	later := ed.later
	elements := jsonscan.Open(array, 0, jsonscan.MaxDepth)
	for i := int64(0); elements.Next(); i++ {
		if ed.batch.Memory() > ed.splitLimit {
			return errSplitTooLarge
		}
		element := document.Value(elements.Value())
		part := e.Emit(s.bodyOf(ed, before, element, after))
		if part == e { // the batch is full, and the event has failed
			return errGone
		}
		part.SetID(ed.partID(e.ID(), i, element))
		if err := ed.run(later, part); err != nil {
			return err
		}
	}
	e.Drop()
	return errGone
}

func countElements(array document.Value) (count int) {
	elements := jsonscan.Open(array, 0, jsonscan.MaxDepth)
	for elements.Next() {
		count++
	}
	return count
}

func (s splitter) bodyOf(ed *editor, before []byte, element document.Value, after []byte) []byte {
	if s.place.IsBody() && element.Kind() == document.String {
		return element.Text()
	}
	ed.json = append(ed.json[:0], before...)
	ed.json = append(ed.json, element...)
	ed.json = append(ed.json, after...)
	return ed.json
}

// partID depends on nothing that other steps add, such as the time, so an event that is read again gives the same ids.
// Ids are stored, so this never changes.
func (ed *editor) partID(parent pipeline.ID, index int64, element document.Value) pipeline.ID {
	ed.text = append(ed.text[:0], parent[:]...)
	ed.text = binary.BigEndian.AppendUint64(ed.text, uint64(index))
	ed.text = append(ed.text, element...)
	return xxh3.Hash128(ed.text).Bytes()
}
