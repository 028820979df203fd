package sluice

// Emitted is an event that was just emitted. It can be edited until the next one is, and its edits can be chained.
type Emitted struct {
	reply *reply
	turn  uint64
}

// RemoveBody makes the body missing.
func (m Emitted) RemoveBody() Emitted { return m.put(opRemoveBody, "", nil) }

// SetHeader adds or replaces a header.
func (m Emitted) SetHeader(name string, value []byte) Emitted { return m.put(opSetHeader, name, value) }

// RemoveHeader removes a header, if it is there.
func (m Emitted) RemoveHeader(name string) Emitted { return m.put(opRemoveHeader, name, nil) }

// Route adds a channel to those chosen for the event.
func (m Emitted) Route(channel string) Emitted { return m.put(opRoute, channel, nil) }

// Set sets a field of the body, as [Event.Set] does.
func (m Emitted) Set(path string, value any) Emitted {
	m.checkTurn()
	m.reply.setField(aimAtEmitted, path, value)
	return m
}

// SetJSON sets a field of the body to the value that text spells.
func (m Emitted) SetJSON(path string, text []byte) Emitted { return m.put(opSetField, path, text) }

// Remove removes a field of the body, if it is there.
func (m Emitted) Remove(path string) Emitted { return m.put(opRemoveField, path, nil) }

func (m Emitted) put(op opcode, name string, value []byte) Emitted {
	m.checkTurn()
	m.reply.put(op|aimAtEmitted, name, value)
	return m
}

func (m Emitted) checkTurn() {
	if m.turn != m.reply.emitted {
		panic("sluice: only the last emitted event can be edited")
	}
}
