package sluice

import (
	"errors"
	"strconv"
	"unsafe"
)

// Level says how much a log line matters.
type Level uint32

// The levels, from detail for the filter's author to something that an operator must fix.
const (
	Debug Level = iota
	Info
	Warn
	Error
)

// Log writes a line to the agent's log.
func Log(level Level, line string) { hostLog(uint32(level), line) }

// ReadFile returns the lookup file that the config grants under name.
func ReadFile(name string) ([]byte, error) {
	var content []byte
	for {
		size := hostReadFile(name, unsafe.SliceData(content), uint32(len(content)))
		switch {
		case size < 0:
			return nil, errors.New("the config grants no lookup file named " + strconv.Quote(name))
		case size <= int64(len(content)):
			return content[:size], nil
		}
		content = make([]byte, size)
	}
}
