package expression

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"strconv"
)

// An integer is a sign and a magnitude, and lies between the least int64 and the greatest uint64.

func integerValue(n int64) value {
	if n < 0 {
		return value{kind: integerKind, negative: true, bits: -uint64(n)}
	}
	return value{kind: integerKind, bits: uint64(n)}
}

// signedValue returns an integer, and whether it is in range.
func signedValue(negative bool, magnitude uint64) (_ value, ok bool) {
	return value{kind: integerKind, negative: negative && magnitude != 0, bits: magnitude}, !negative || magnitude <= 1<<63
}

func floatValue(f float64) value { return value{kind: floatKind, bits: math.Float64bits(f)} }

func (v value) float() float64 {
	switch {
	case v.kind == floatKind:
		return math.Float64frombits(v.bits)
	case v.negative:
		return -float64(v.bits)
	}
	return float64(v.bits)
}

// int64 returns an integer, or the nearest that an int64 can hold.
func (v value) int64() int64 {
	if v.negative {
		return int64(-v.bits)
	}
	return int64(min(v.bits, math.MaxInt64))
}

// isHuge reports whether v was written as an integer, but is out of range. It is then a float that keeps its spelling.
func (v value) isHuge() bool {
	return v.kind == floatKind && v.text != nil && !bytes.ContainsAny(v.text, ".eE")
}

// parseNumber reads a decimal number.
func parseNumber(text []byte) (_ value, ok bool) {
	digits := text
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		digits = text[1:]
	}
	if len(digits) == 0 {
		return value{}, false
	}
	var magnitude uint64
	for _, c := range digits {
		digit := uint64(c - '0')
		if digit > 9 || magnitude > (math.MaxUint64-digit)/10 {
			return parseFloat(text)
		}
		magnitude = magnitude*10 + digit
	}
	if integer, ok := signedValue(text[0] == '-', magnitude); ok {
		return integer, true
	}
	return parseFloat(text)
}

func parseFloat(text []byte) (_ value, ok bool) {
	if len(bytes.TrimLeft(text, "0123456789+-.eE")) > 0 {
		return value{}, false
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil && !math.IsInf(f, 0) {
		return value{}, false
	}
	number := floatValue(f)
	if !bytes.ContainsAny(text, ".eE") {
		number.text = text
	}
	return number, true
}

// asNumber returns a number as it is, and a text as the number that it spells.
func (v value) asNumber() (_ value, ok bool) {
	if v.kind == textKind {
		return parseNumber(bytes.TrimSpace(v.text))
	}
	return v, v.isNumber()
}

// truncated returns a number's whole part, and whether that is in range.
func (v value) truncated() (_ value, ok bool) {
	if v.kind == integerKind {
		return signedValue(v.negative, v.bits)
	}
	f := v.float()
	if v.isHuge() || math.Abs(f) >= 1<<64 {
		return value{}, false
	}
	return signedValue(f < 0, uint64(math.Abs(f)))
}

func (v value) appendNumber(dst []byte) []byte {
	if v.kind == integerKind {
		if v.negative {
			dst = append(dst, '-')
		}
		return strconv.AppendUint(dst, v.bits, 10)
	}
	f := v.float()
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// compareNumbers is exact where a float would round an integer.
func compareNumbers(a, b value) int {
	if a.kind == integerKind && b.kind == integerKind {
		switch {
		case a.negative && b.negative:
			return cmp.Compare(b.bits, a.bits)
		case a.negative:
			return -1
		case b.negative:
			return 1
		}
		return cmp.Compare(a.bits, b.bits)
	}
	order := cmp.Compare(a.float(), b.float())
	if size := math.Abs(a.float()); order != 0 || size < 1<<53 || math.IsInf(size, 0) {
		return order
	}
	return a.bigInt().Cmp(b.bigInt())
}

// bigInt returns a finite number that has no fraction.
func (v value) bigInt() *big.Int {
	if v.kind == floatKind && !v.isHuge() {
		whole, _ := big.NewFloat(v.float()).Int(nil)
		return whole
	}
	whole, _ := new(big.Int).SetString(string(v.appendText(nil)), 10)
	return whole
}
