package javascript

import (
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"

	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

func (g *guest) hostNatives() natives {
	return natives{
		"params": g.params, "log": g.log, "count": g.count, "readFile": g.readFile, "random": g.random,
		"toText": g.toText, "toBytes": g.toBytes, "parseTime": g.parseTime,
	}
}

// params returns names and values in turn.
func (g *guest) params(quickjs.Args) (quickjs.Value, error) {
	var texts []string
	for _, p := range g.config.Params {
		texts = append(texts, p.Name, p.Value)
	}
	return g.strings(texts...), nil
}

func (g *guest) log(args quickjs.Args) (quickjs.Value, error) {
	levels := [...]slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError}
	g.vm.Log(levels[args[0].Int()&3], []byte(g.program.origins.Translate(string(g.vm.Bytes(args[1])))))
	return quickjs.Undefined, nil
}

// count takes an amount that is not a safe integer as its decimal text.
func (g *guest) count(args quickjs.Args) (quickjs.Value, error) {
	name := g.vm.Bytes(args[0])
	var amount uint64
	if args[1].IsString() {
		amount, _ = strconv.ParseUint(string(g.vm.Bytes(args[1])), 10, 64) // the SDK has checked the range
	} else {
		amount = uint64(args[1].Int())
	}
	if g.steps.Kind() == step.Done {
		g.config.Steps.Host.Count(name, amount)
		return quickjs.Undefined, nil
	}
	if limit := g.steps.Err(); limit != nil {
		return quickjs.Undefined, limit
	}
	g.steps.Count(name, amount)
	return quickjs.Undefined, nil
}

func (g *guest) readFile(args quickjs.Args) (quickjs.Value, error) {
	name := g.vm.Bytes(args[0])
	path, granted := g.config.Sandbox.Files[string(name)]
	if !granted {
		return quickjs.Undefined, fmt.Errorf(`no lookup file "%s": grant it under files in the config`, name)
	}
	file, err := os.Open(path)
	if err != nil {
		panic(err) // this is not the event's fault
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, g.config.Sandbox.MemoryLimit)) // a file that is cut here cannot fit
	if err != nil {
		panic(err)
	}
	return g.vm.NewBytes(content), nil
}

func (g *guest) random(args quickjs.Args) (quickjs.Value, error) {
	_, _ = rand.Read(g.vm.ArrayBytes(args[0])) // never fails
	return quickjs.Undefined, nil
}

func (g *guest) toText(args quickjs.Args) (quickjs.Value, error) {
	return g.vm.NewString(g.vm.Bytes(args[0])), nil
}

func (g *guest) toBytes(args quickjs.Args) (quickjs.Value, error) {
	return g.vm.NewBytes(g.vm.Bytes(args[0])), nil
}

func (g *guest) parseTime(args quickjs.Args) (quickjs.Value, error) {
	millis, ok := parseTime(borrow(g.vm.Bytes(args[0])))
	if !ok {
		return quickjs.Undefined, nil
	}
	return quickjs.Int(millis), nil
}
