// Package bare calls a filter as cheaply as docs/abi.md allows: with no limits, no headers and no checks. Benchmarks
// use it as a baseline. It suits only trusted filters that replace every body.
package bare

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

const (
	// InputSize is the most text for one call.
	InputSize = 1 << 20

	rowSize    = 16
	recordSize = 12
	slack      = 16
	tableSize  = InputSize // enough if lines average rowSize bytes or more
	setBody    = 3
)

var le = binary.LittleEndian

// A Guest is an instance of a filter. Its buffer holds a table of events, then their text.
type Guest struct {
	memory          api.Memory
	process         api.Function
	control, buffer uint32
}

// Start compiles a module as it is, and returns n instances. They live as long as the process.
func Start(ctx context.Context, config wazero.RuntimeConfig, wasm []byte, n int) ([]*Guest, error) {
	r := wazero.NewRuntimeWithConfig(ctx, config)
	code, err := r.CompileModule(ctx, wasm)
	if err != nil {
		return nil, err
	}
	if err := refuseImports(ctx, r, code); err != nil {
		return nil, err
	}
	guests := make([]*Guest, n)
	for i := range guests {
		module, err := r.InstantiateModule(ctx, code, wazero.NewModuleConfig().WithName(""))
		if err != nil {
			return nil, err
		}
		if guests[i], err = boot(ctx, module); err != nil {
			return nil, err
		}
	}
	return guests, nil
}

// refuseImports gives a module the functions that its SDK imports, but lets it call none of them.
func refuseImports(ctx context.Context, r wazero.Runtime, code wazero.CompiledModule) error {
	host := r.NewHostModuleBuilder("sluice")
	for _, function := range code.ImportedFunctions() {
		_, name, _ := function.Import()
		refuse := api.GoFunc(func(context.Context, []uint64) { panic("the filter calls " + name) })
		host.NewFunctionBuilder().WithGoFunction(refuse, function.ParamTypes(), function.ResultTypes()).Export(name)
	}
	_, err := host.Instantiate(ctx)
	return err
}

func boot(ctx context.Context, module api.Module) (*Guest, error) {
	control, err := module.ExportedFunction("sluice_abi_v1").Call(ctx)
	if err != nil {
		return nil, err
	}
	buffer, err := module.ExportedFunction("sluice_buffer").Call(ctx, tableSize+InputSize+slack)
	if err != nil {
		return nil, err
	}
	_, err = module.ExportedFunction("sluice_init").Call(ctx, buffer[0], 0)
	return &Guest{module.Memory(), module.ExportedFunction("sluice_process"), uint32(control[0]), uint32(buffer[0])}, err
}

func (g *Guest) bytes(address, size uint32) []byte {
	view, _ := g.memory.Read(address, size) // the filter is trusted
	return view
}

// Input returns the part of the guest's memory that takes text. It is valid until the next Process.
func (g *Guest) Input() []byte { return g.bytes(g.buffer+tableSize, InputSize) }

// Load makes an event of each line in Input()[from:to], which ends in a line feed, and returns how many.
func (g *Guest) Load(from, to int) (events int) {
	table := g.bytes(g.buffer, tableSize)
	text := g.Input()[:to]
	for ; from < to; events++ {
		size := bytes.IndexByte(text[from:], '\n')
		le.PutUint64(table[events*rowSize:], uint64(g.buffer+tableSize)+uint64(from)|uint64(size)<<32)
		le.PutUint64(table[events*rowSize+8:], 0)
		from += size + 1
	}
	return events
}

// Process calls the filter on the events that were loaded.
func (g *Guest) Process(ctx context.Context, events int) error {
	control := g.bytes(g.control, 12)
	clear(control[:4])
	clear(control[8:])
	_, err := g.process.Call(ctx, uint64(g.buffer), uint64(events))
	return err
}

// AppendBodies appends the bodies of the last reply to out, as lines.
func (g *Guest) AppendBodies(out []byte) ([]byte, error) {
	control := g.bytes(g.control, 12)
	for reply := g.bytes(le.Uint32(control[4:]), le.Uint32(control[8:])); len(reply) > 0; {
		op := le.Uint16(reply[4:])
		value := reply[recordSize:][:le.Uint32(reply[8:])]
		if op != setBody {
			return nil, fmt.Errorf("the filter answers with op %d: %s", op, value)
		}
		out = append(append(out, value...), '\n')
		reply = reply[recordSize+len(value):]
	}
	return out, nil
}
