package reduce

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/big"
	"strconv"
)

// A number is kept as decimal text with no exponent, and is exact. So a sum does not depend on the order of its
// events. It has a decimal point if any of its values had a fraction or an exponent.

// maxDigits bounds both the length and the exponent of an event's number.
const maxDigits = 400

var errNotNumber = errors.New("the value is not a number, or has over 400 digits")

// parseNumber reads an event's value. It returns nil for the texts that logs write where they have no number.
func parseNumber(text []byte) ([]byte, error) {
	text = bytes.TrimSpace(text)
	if len(text) == 0 || string(text) == "-" {
		return nil, nil
	}
	if n, ok := smallInteger(text); ok {
		return strconv.AppendInt(nil, n, 10), nil
	}
	if len(text) > maxDigits || len(bytes.Trim(text, "0123456789+-.eE")) > 0 || hasHugeExponent(text) {
		return nil, errNotNumber
	}
	n, ok := new(big.Rat).SetString(string(text))
	if !ok {
		return nil, errNotNumber
	}
	return formatNumber(n, bytes.ContainsAny(text, ".eE")), nil
}

func hasHugeExponent(text []byte) bool {
	mark := bytes.IndexAny(text, "eE")
	if mark < 0 {
		return false
	}
	exponent, err := strconv.Atoi(string(text[mark+1:]))
	return err != nil || exponent > maxDigits || exponent < -maxDigits
}

// smallInteger reads an integer of which any two can be added without overflow.
func smallInteger(text []byte) (n int64, ok bool) {
	if len(text) > 18 || hasPoint(text) {
		return 0, false
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}

func hasPoint(number []byte) bool { return bytes.IndexByte(number, '.') >= 0 }

func formatNumber(n *big.Rat, withPoint bool) []byte {
	decimals, _ := n.FloatPrec()
	if withPoint {
		decimals = max(decimals, 1)
	}
	return []byte(n.FloatString(decimals))
}

// exact reads a number that this file has written.
func exact(number []byte) *big.Rat {
	n := new(big.Rat)
	n.SetString(string(number))
	return n
}

func addNumbers(a, b []byte) []byte {
	x, xIsSmall := smallInteger(a)
	y, yIsSmall := smallInteger(b)
	if xIsSmall && yIsSmall {
		return strconv.AppendInt(nil, x+y, 10)
	}
	total := exact(a)
	return formatNumber(total.Add(total, exact(b)), hasPoint(a) || hasPoint(b))
}

func compareNumbers(a, b []byte) int {
	x, _ := strconv.ParseFloat(string(a), 64)
	y, _ := strconv.ParseFloat(string(b), 64)
	if x != y || bytes.Equal(a, b) {
		return cmp.Compare(x, y)
	}
	return exact(a).Cmp(exact(b))
}

// divide returns the float that is nearest to a quotient, always with a decimal point.
func divide(total []byte, count int64) []byte {
	quotient := exact(total)
	quotient.Quo(quotient, big.NewRat(count, 1))
	nearest, _ := quotient.Float64()
	if math.IsInf(nearest, 0) {
		return []byte(quotient.FloatString(1))
	}
	text := strconv.AppendFloat(nil, nearest, 'f', -1, 64)
	if hasPoint(text) {
		return text
	}
	return append(text, ".0"...)
}
