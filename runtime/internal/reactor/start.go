// Package reactor drives a guest that speaks the batch ABI of docs/abi.md.
package reactor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

const (
	versionPrefix = "sluice_abi_v"
	versionExport = versionPrefix + "1"
)

// Config is what an instance is started with.
type Config struct {
	Sandbox sandbox.Config
	Params  abi.Params
	Steps   step.Config
	// Volatile says that the guest keeps state in its memory.
	Volatile bool
}

// A Refusal is a filter's reason for not accepting its params.
type Refusal string

func (r Refusal) Error() string {
	return "the filter refuses its params: " + pipeline.Private(string(r))
}

// DeclaresABI reports whether m says that it implements some version of the ABI.
func DeclaresABI(m *sandbox.Module) bool { return version(m) != "" }

func version(m *sandbox.Module) string {
	for name := range m.Exports() {
		if version, ok := strings.CutPrefix(name, versionPrefix); ok {
			return version
		}
	}
	return ""
}

// CheckExports says what m lacks to speak the ABI.
func CheckExports(m *sandbox.Module) error {
	exports := m.Exports()
	if exports[versionExport] == "" {
		if DeclaresABI(m) {
			return fmt.Errorf("the module is built for ABI version %.10q, and this Sluice has version 1; "+
				"rebuild it with this Sluice's SDK", version(m))
		}
		return fmt.Errorf(`the module is not a filter: it does not export %s or _start; `+
			`build it with an SDK, as in a project from "sluice filter new", or as a WASI program`, versionExport)
	}
	if exports["_start"] != "" && exports["_initialize"] == "" {
		return errors.New("the module is built as a program, with _start; build it as a library " +
			"(Go: -buildmode=c-shared, C: -mexec-model=reactor)")
	}
	for _, want := range []struct {
		name, signature string
		optional        bool
	}{
		{versionExport, "() -> (i32)", false},
		{"sluice_buffer", "(i32) -> (i32)", false},
		{"sluice_init", "(i32, i32) -> ()", false},
		{"sluice_process", "(i32, i32) -> ()", false},
		{"sluice_tick", "(i32) -> ()", true},
		{"_initialize", "() -> ()", true},
	} {
		switch got := exports[want.name]; {
		case got == "" && !want.optional:
			return fmt.Errorf("the module does not export %s; add it, or build the module with an SDK", want.name)
		case got != "" && got != want.signature:
			return fmt.Errorf("the module exports %s as %s; declare it as %s", want.name, got, want.signature)
		}
	}
	return nil
}

// Start makes an instance of m, which has passed [CheckExports], and gives it its params.
func Start(ctx context.Context, m *sandbox.Module, config Config) (*Guest, error) {
	ctx, cancel := sandbox.WithTimeout(ctx, sandbox.StartTimeouts*config.Steps.Timeout)
	defer cancel()
	in, err := m.Instantiate(ctx, config.Sandbox)
	if err == nil {
		g := newGuest(in, config)
		if err = g.boot(ctx); err == nil {
			return g, nil
		}
		in.Close()
	}
	return nil, fmt.Errorf("start the filter: %w", err)
}

func (g *Guest) boot(ctx context.Context) error {
	in := g.instance
	if initialize := in.Function("_initialize"); initialize != nil {
		if _, err := in.Call(ctx, initialize); err != nil {
			return err
		}
	}
	results, err := in.Call(ctx, in.Function(versionExport))
	if err != nil {
		return err
	}
	g.controlPtr = uint32(results[0])
	if _, err := sandbox.Slice(in.Memory(), g.controlPtr, abi.ControlSize); err != nil {
		return in.Fault(fmt.Errorf("bad control block: %w", err))
	}

	params := g.config.Params
	input, err := g.input(ctx, params.Size())
	if err != nil {
		return err
	}
	params.Write(input, g.inputPtr)
	abi.ResetControl(g.control())
	if _, err := in.Call(ctx, in.Function("sluice_init"), uint64(g.inputPtr), uint64(len(params))); err != nil {
		return err
	}
	reply, err := g.reply()
	if err != nil {
		return in.Fault(err)
	}
	refusal, err := abi.ApplyInit(reply, g.config.Steps.Host)
	if err != nil {
		return in.Fault(err)
	}
	if refusal != "" {
		return Refusal(refusal)
	}
	return g.readTraits()
}

func (g *Guest) readTraits() error {
	control := abi.ReadControl(g.control())
	if control.Flags&^abi.KnownFlags != 0 {
		return fmt.Errorf("it sets flags %#x, which this Sluice does not know; rebuild it with this Sluice's SDK", control.Flags)
	}
	if control.TickMS != 0 && g.tick == nil {
		return errors.New("it asks for ticks but does not export sluice_tick; add it")
	}
	g.traits = step.Traits{
		SingleInstance: control.Flags&abi.SingleInstance != 0,
		KeepsState:     control.Flags&abi.KeepsState != 0,
		HasTimers:      control.Flags&abi.HasTimers != 0,
		TickInterval:   time.Duration(control.TickMS) * time.Millisecond,
	}
	return nil
}
