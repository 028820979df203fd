package javascript

import (
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// shortcut takes the name of one of the event's busiest methods, and that method. It returns a native that does the
// same, but runs the method's JavaScript only for what is unusual, such as an object or a mistake.
func (g *guest) shortcut(args quickjs.Args) (quickjs.Value, error) {
	name := string(g.vm.Bytes(args[0]))
	method := g.vm.Keep(args[1])
	native := map[string]eventNative{
		"get": g.getSimple, "set": g.setSimple, "remove": g.remove, "contains": g.contains, "header": g.header, "setHeader": g.setHeader,
	}[name]
	takesText := name == "setHeader"
	return g.vm.NewFunction(name, func(args quickjs.Args) (quickjs.Value, error) {
		isUsual := g.steps.Kind() == step.Event && g.steps.Err() == nil && args[0].IsString() && (!takesText || args[1].IsString())
		if isUsual {
			if result, err := native(g.steps.Event(), quickjs.Args{quickjs.False, args[0], args[1]}); result != unusual {
				return result, err
			}
		}
		return g.vm.Invoke(method, args[0], args[1]), nil
	}), nil
}
