package guard

import "errors"

// AddTableFunction returns wasm with one more function, at the end of its only table, and the function's index in that
// table. It lets a host give a callback to an interpreter that takes callbacks only from its table. signature is the
// function's entry for the type section, and body its entry for the code section, less the length.
func AddTableFunction(wasm, signature, body []byte) (extended []byte, slot uint32, err error) {
	m, err := split(wasm)
	if err != nil {
		return nil, 0, err
	}
	imported, err := m.imported()
	if err != nil {
		return nil, 0, err
	}
	s := &m.sections
	if s[tableSection].number != 1 || imported[kindTable] != 0 {
		return nil, 0, errors.New("the module does not have exactly one table")
	}
	var table []byte
	err = s[tableSection].each(func(r *reader) {
		const noMaximum = 0
		table = append(table, r.byte(), noMaximum)
		slot, _ = r.limits()
	})
	if err != nil {
		return nil, 0, err
	}
	s[tableSection].items = appendU32(table, slot+1)

	function := imported[kindFunction] + s[functionSection].number
	s[functionSection].add(appendU32(nil, s[typeSection].number)...)
	s[typeSection].add(signature...)
	s[codeSection].add(appendBytes(nil, body)...)
	const activeInFirstTable = 0
	element := append(appendConst([]byte{activeInFirstTable}, int(slot)), opEnd, 1)
	s[elementSection].add(appendU32(element, function)...)
	return m.join(), slot, nil
}
