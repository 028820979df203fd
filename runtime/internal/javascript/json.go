package javascript

import (
	"bytes"
	"math"
	"strconv"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
)

// exactDigits is how many decimal digits any JavaScript number holds.
const exactDigits = 15

func (g *guest) jsonNatives() natives {
	return natives{
		"bodyField": g.onEvent(g.bodyField), "jsonField": g.jsonField, "jsonAround": g.jsonAround, "jsonItems": g.jsonItems,
		"jsonText": g.jsonText, "hasLongNumber": g.hasLongNumber,
	}
}

func (g *guest) bodyField(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	value, _ := cutValue(follow(g.steps.Body(e), g.vm.Bytes(args[1])))
	return g.optional(value), nil
}

func (g *guest) jsonField(args quickjs.Args) (quickjs.Value, error) {
	value, _ := cutValue(follow(g.vm.Bytes(args[0]), g.vm.Bytes(args[1])))
	return g.optional(value), nil
}

// jsonAround returns the text before and after a value.
func (g *guest) jsonAround(args quickjs.Args) (quickjs.Value, error) {
	text := g.vm.Bytes(args[0])
	from := follow(text, g.vm.Bytes(args[1]))
	value, after := cutValue(from)
	if value == nil {
		return quickjs.Undefined, nil
	}
	return g.vm.NewArray(g.vm.NewString(text[:len(text)-len(from)]), g.vm.NewString(after)), nil
}

func (g *guest) jsonItems(args quickjs.Args) (quickjs.Value, error) {
	var items []quickjs.Value
	for rest := afterMark(g.vm.Bytes(args[0]), '['); ; {
		item, after := cutValue(rest)
		if item == nil {
			return g.vm.NewArray(items...), nil
		}
		items = append(items, g.vm.NewString(item))
		rest = afterMark(after, ',')
	}
}

// jsonText returns the content of a JSON string. One that is malformed is left as it is written.
func (g *guest) jsonText(args quickjs.Args) (quickjs.Value, error) {
	return g.vm.NewString(content(g.vm.Bytes(args[0]))), nil
}

func content(quoted []byte) []byte {
	if len(quoted) < len(`""`) {
		return quoted
	}
	if bytes.IndexByte(quoted, '\\') < 0 || quoted[0] != '"' || !jsonscan.Valid(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsonscan.AppendUnescape(nil, quoted)
	return text
}

func (g *guest) hasLongNumber(args quickjs.Args) (quickjs.Value, error) {
	return quickjs.Bool(hasLongNumber(g.vm.Bytes(args[0]))), nil
}

// hasLongNumber reports whether JSON text has a number that JavaScript would round, or an integer that is not safe.
func hasLongNumber(text []byte) bool {
	for len(text) > 0 {
		switch first := text[0]; {
		case first == '"':
			_, text = cutString(text)
		case first >= '0' && first <= '9':
			var number []byte
			number, text = cutWord(text)
			if isLong(number) {
				return true
			}
		default:
			text = text[1:]
		}
	}
	return false
}

func isLong(number []byte) bool {
	exponent := bytes.IndexAny(number, "eE")
	if exponent < 0 && len(number) <= exactDigits {
		return false
	}
	f, _ := strconv.ParseFloat(string(number), 64) // too large a number is infinite, and JSON.parse refuses a malformed one
	if math.IsInf(f, 0) || f > maxSafeInteger && bytes.IndexFunc(number, isNotDigit) < 0 {
		return true
	}
	return !bytes.Equal(significantDigits(number), significantDigits(strconv.AppendFloat(nil, f, 'e', -1, 64)))
}

func significantDigits(number []byte) []byte {
	if exponent := bytes.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	return bytes.Trim(bytes.ReplaceAll(number, []byte("."), nil), "0")
}
