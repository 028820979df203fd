package guard

import (
	"bytes"
	"cmp"
	"fmt"
)

// rewrite builds the guard into wasm, which it does not validate.
func rewrite(wasm []byte) ([]byte, error) {
	m, err := split(wasm)
	if err != nil {
		return nil, err
	}
	imported, err := m.imported()
	if err != nil {
		return nil, err
	}
	fuel := imported[kindGlobal] + m.sections[globalSection].number
	t := ticker{fuel: fuel, stop: fuel + 1, tick: imported[kindFunction] + m.sections[functionSection].number}
	if err := cmp.Or(m.meterCode(t), m.boundTables(), m.checkExports(), m.checkLengths()); err != nil {
		return nil, err
	}

	m.joinData()
	s := &m.sections
	if imported[kindMemory]+s[memorySection].number == 0 {
		s[memorySection].add(1, 0, 0) // the tick needs one, if only of no pages
	}
	s[functionSection].add(appendU32(nil, s[typeSection].number)...)
	s[typeSection].add(typeFunction, 0, 0)
	s[codeSection].add(appendBytes(nil, t.body())...)
	m.addGlobal(Fuel, t.fuel, fuelPerTick)
	m.addGlobal(Stop, t.stop, 0)
	if s[startSection].present {
		m.export(Start, kindFunction, s[startSection].number)
		s[startSection] = section{}
	}
	return m.join(), nil
}

func (m *module) addGlobal(name string, index uint32, value int) {
	const mutable = 1
	m.sections[globalSection].add(append(appendConst([]byte{typeI32, mutable}, value), opEnd)...)
	m.export(name, kindGlobal, index)
}

func (m *module) export(name string, kind byte, index uint32) {
	m.sections[exportSection].add(appendU32(append(appendBytes(nil, []byte(name)), kind), index)...)
}

func (m *module) checkExports() error {
	return m.sections[exportSection].each(func(r *reader) {
		if name := r.bytes(); bytes.HasPrefix(name, []byte(exportPrefix)) {
			r.fail(fmt.Errorf("the module exports %.40q, but names that start with %q are reserved; rename it", name, exportPrefix))
		}
		r.byte()
		r.u32()
	})
}

// boundTables gives every table a maximum, since tables live outside the memory limit.
func (m *module) boundTables() error {
	tables := &m.sections[tableSection]
	if tables.number > maxTables {
		return fmt.Errorf("the module has %d tables; the limit is %d", tables.number, maxTables)
	}
	var out []byte
	err := tables.each(func(r *reader) {
		const hasMaximum = 1
		out = append(out, r.byte(), hasMaximum)
		least, most := r.limits()
		if least > MaxTableSize {
			r.fail(fmt.Errorf("the module has a table of %d entries; the limit is %d", least, MaxTableSize))
		}
		out = appendU32(appendU32(out, least), min(most, MaxTableSize))
	})
	tables.items = out
	return err
}

func (m *module) meterCode(t ticker) error {
	params, err := m.paramCounts()
	if err != nil {
		return err
	}
	code := &m.sections[codeSection]
	if code.number != uint32(len(params)) {
		return errDamaged
	}
	out := make([]byte, 0, len(code.items)*5/4)
	var body []byte
	err = code.each(func(r *reader) {
		f, err := scan(r.bytes(), params[0])
		params = params[1:]
		r.fail(err)
		body = t.meter(body[:0], f)
		out = appendBytes(out, body)
	})
	code.items = out
	return err
}
