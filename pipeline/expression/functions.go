package expression

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-stream/sluice/pipeline"
)

// runner is the code of a function. It may change args, but not keep them.
type runner func(ev *Evaluator, args []value) value

// function is what a name in a call stands for. Unless takesNil is set, a nil argument makes the result nil.
type function struct {
	// parameters is how a message shows them. One in brackets may be left out, and one with dots repeated.
	// If the first is called text, it gets any value as text.
	parameters string
	run        runner
	// prepare stands in for run, where an argument is better compiled once.
	prepare func(c call) runner

	givesText bool
	takesNil  bool
	obscures  bool // see [Expression.Obscures]
	varies    bool // from one event to the next, with the same arguments
}

var functions = map[string]function{
	"int":      {parameters: "value", run: toInteger},
	"float":    {parameters: "value", run: toFloat},
	"bool":     {parameters: "value", run: toBool},
	"string":   {parameters: "text", run: firstArgument, givesText: true},
	"type":     {parameters: "value", run: typeName, givesText: true, takesNil: true},
	"toJSON":   {parameters: "value", run: toJSON, givesText: true},
	"fromJSON": {parameters: "text", run: fromJSON},

	"abs":   {parameters: "number", run: absolute},
	"ceil":  {parameters: "number, [decimals]", run: rounding(math.Ceil)},
	"floor": {parameters: "number, [decimals]", run: rounding(math.Floor)},
	"round": {parameters: "number, [decimals]", run: rounding(math.Round)},
	"min":   {parameters: "values...", run: extreme(-1)},
	"max":   {parameters: "values...", run: extreme(1)},

	"len":        {parameters: "value", run: length},
	"lower":      {parameters: "text", run: lower, givesText: true},
	"upper":      {parameters: "text", run: upper, givesText: true},
	"trim":       {parameters: "text, [characters]", run: trim, givesText: true},
	"trimPrefix": {parameters: "text, prefix", run: trimming(bytes.TrimPrefix), givesText: true},
	"trimSuffix": {parameters: "text, suffix", run: trimming(bytes.TrimSuffix), givesText: true},
	"indexOf":    {parameters: "text, part", run: indexOf},
	"replace":    {parameters: "text, old, new", run: replace, givesText: true, obscures: true},
	"split":      {parameters: "text, separator, [most]", run: split},
	"join":       {parameters: "list, [separator]", run: join, givesText: true},

	"matches":      {parameters: "text, pattern", prepare: matches, takesNil: true},
	"regexReplace": {parameters: "text, pattern, replacement", prepare: regexReplace, givesText: true, obscures: true},
	"regexExtract": {parameters: "text, pattern", prepare: regexExtract, givesText: true, obscures: true},

	"first":  {parameters: "list", run: elementAt(0)},
	"last":   {parameters: "list", run: elementAt(-1)},
	"concat": {parameters: "lists...", run: concat, takesNil: true},
	"uniq":   {parameters: "list", run: uniq},
	"keys":   {parameters: "object", run: keys},
	"values": {parameters: "object", run: values},

	"inCIDR":    {parameters: "text, networks", prepare: inCIDR, takesNil: true},
	"url":       {parameters: "text", run: urlParts},
	"urlDecode": {parameters: "text", run: urlDecode, givesText: true},

	"sha256":     {parameters: "text", run: hashSHA256, givesText: true, obscures: true},
	"hmac":       {parameters: "text, key", prepare: hashHMAC, givesText: true, obscures: true},
	"toBase64":   {parameters: "text", run: toBase64, givesText: true},
	"fromBase64": {parameters: "text", run: fromBase64, givesText: true},

	"now":        {run: now, varies: true},
	"eventTime":  {run: eventTime, varies: true},
	"parseTime":  {parameters: "value, [format], [zone]", prepare: parseTime},
	"formatTime": {parameters: "time, format, [zone]", prepare: formatTime},
	"duration":   {parameters: "value", run: toDuration},
}

// foreignFunctions holds other languages' names for what is here, in lower case and without underscores.
var foreignFunctions = map[string]string{
	"downcase": "lower", "lowercase": "lower", "tolower": "lower", "upcase": "upper", "uppercase": "upper", "toupper": "upper",
	"strip": "trim", "length": "len", "size": "len", "gsub": "regexReplace", "toint": "int", "tofloat": "float",
	"tostring": "string", "str": "string", "parsejson": "fromJSON", "encodejson": "toJSON", "cidr": "inCIDR",
	"cidrmatch": "inCIDR", "ipcidrcontains": "inCIDR", "parseurl": "url", "sha2": "sha256", "hmacsha256": "hmac",
	"base64": "toBase64", "encodebase64": "toBase64", "decodebase64": "fromBase64", "date": "parseTime",
	"parsetimestamp": "parseTime", "formattimestamp": "formatTime", "exists": "a != nil", "coalesce": "a ?? b",
	"hasprefix": "a startsWith b", "hassuffix": "a endsWith b", "match": "a matches b", "substring": "a[from:to]",
}

func (f function) accepts(arguments int) bool {
	most := len(strings.Fields(f.parameters))
	least := most - strings.Count(f.parameters, "[")
	return arguments >= least && (arguments <= most || strings.HasSuffix(f.parameters, "..."))
}

// call is one call of a function, while it is compiled.
type call struct {
	*compiler
	at   int
	args []node
}

func (c *compiler) call(at int, name string, arguments []ast.Node) node {
	f, known := functions[name]
	if !known {
		return c.unknownFunction(at, name)
	}
	if !f.accepts(len(arguments)) {
		return c.mistake(at, "wrong number of arguments; write %s(%s)", name, f.parameters)
	}
	c.obscures = c.obscures || f.obscures
	takesText := strings.HasPrefix(f.parameters, "text")
	var args []node
	for i, argument := range arguments {
		if i == 0 && takesText {
			args = append(args, c.textOperand(argument))
		} else {
			args = append(args, c.compile(argument))
		}
	}
	if f.prepare != nil {
		f.run = f.prepare(call{c, at, args})
	}
	run := func(ev *Evaluator, args []value) value {
		if ev.err != nil || !f.takesNil && slices.ContainsFunc(args, value.isNil) {
			return value{}
		}
		if takesText && !args[0].isNil() {
			args[0] = textValue(ev.textOf(args[0]))
		}
		result := f.run(ev, args)
		if ev.err != nil {
			ev.err = fmt.Errorf("%s: %w", name, ev.err)
		}
		return result
	}
	if f.varies {
		return node{eval: func(ev *Evaluator) value { return run(ev, nil) }}
	}
	n := c.apply(at, run, args)
	n.isText = n.isText || f.givesText
	return n
}

func (c *compiler) unknownFunction(at int, name string) node {
	names := slices.Concat(slices.Collect(maps.Keys(functions)), slices.Collect(maps.Keys(loops)))
	slices.Sort(names)
	meant := foreignFunctions[strings.ToLower(strings.ReplaceAll(name, "_", ""))]
	if meant == "" {
		meant = closest(name, names)
	}
	if meant != "" {
		return c.mistake(at, "unknown function %q; did you mean %s?", name, meant)
	}
	return c.mistake(at, "unknown function %q; choose from %s", name, strings.Join(names, ", "))
}

// compiledArgument returns a getter for what compile makes of argument i. A fixed argument is compiled once, and its
// error is a mistake in the config. Any other is compiled when it changes, and its error fails the event.
func compiledArgument[T any](c call, i int, compile func(text string) (T, error)) func(*Evaluator, []value) (T, bool) {
	if fixed := c.args[i].fixed; fixed != nil {
		compiled, err := compile(string(fixed.appendText(nil)))
		if err != nil {
			c.mistake(c.at, "%v", err)
		}
		return func(*Evaluator, []value) (T, bool) { return compiled, true }
	}
	type entry struct {
		text     string
		compiled T
	}
	var latest atomic.Pointer[entry]
	return func(ev *Evaluator, args []value) (compiled T, ok bool) {
		text := ev.textOf(args[i])
		if e := latest.Load(); e != nil && e.text == string(text) {
			return e.compiled, true
		}
		if len(text) > MaxLength {
			ev.fail("argument %d is longer than %d bytes", i+1, MaxLength)
			return compiled, false
		}
		ev.work += workOfCompiling
		compiled, err := compile(string(text))
		if err != nil {
			ev.fail("argument %d is not valid: %s", i+1, pipeline.Private(err.Error()))
			return compiled, false
		}
		latest.Store(&entry{string(text), compiled})
		return compiled, true
	}
}

// workOfCompiling lets one event compile about a thousand patterns in a loop.
const workOfCompiling = maxWork / 1024

// withDefaults returns the call with texts for the arguments that it leaves out. texts has one for each parameter.
func (c call) withDefaults(texts ...string) call {
	c.args = slices.Clone(c.args)
	for _, text := range texts[len(c.args):] {
		c.args = append(c.args, constant(textValue([]byte(text))))
	}
	return c
}
