package named

import (
	"fmt"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/pattern"
)

// Compile reads an expression that may refer to built-in patterns. One that does has Ruby's syntax, as in grok, and any
// other has RE2's.
func Compile(expr string) (*pattern.Pattern, error) {
	references := findReferences(expr)
	if len(references) == 0 {
		return pattern.Compile(expr, pattern.Options{})
	}
	known := Builtins("ecs")
	for _, at := range references {
		name := nameIn(expr[at[0]:at[1]])
		if _, ok := known[name]; !ok {
			return nil, notBuiltIn(name)
		}
	}
	x, err := Expand(expr, known)
	if err != nil {
		return nil, err
	}
	return pattern.Compile(string(x.Expr), pattern.Options{Syntax: pattern.Ruby})
}

func notBuiltIn(name string) error {
	if upper := strings.ToUpper(name); isBuiltIn(upper) {
		return fmt.Errorf("unknown pattern %q; did you mean %q?", name, upper)
	}
	return fmt.Errorf(`unknown pattern %q; use one of grok's built-in names or a regex, or write \%%{ to match the text %%{`, name)
}

// CheckPlain returns an error if an expression in which nothing is expanded refers to a built-in pattern.
func CheckPlain(expr string) error {
	for _, at := range findReferences(expr) {
		if name := nameIn(expr[at[0]:at[1]]); isBuiltIn(name) {
			return fmt.Errorf(`%%{%s} is a grok pattern, but this is a plain regex; write the pattern out, `+
				`use a grok interceptor, or write \%%{ to match the text %%{`, name)
		}
	}
	return nil
}

func nameIn(source string) string { return reference.FindStringSubmatch(source)[1] }

func isBuiltIn(name string) bool {
	_, isCommon := builtinTables()["common"][name]
	_, isECS := builtinTables()["ecs"][name]
	return isCommon || isECS
}
