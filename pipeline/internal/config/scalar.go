package config

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluice-stream/sluice/pipeline"
)

// parseText sets a scalar from its text.
func parseText(target reflect.Value, text string) (err error) {
	switch pointer := target.Addr().Interface().(type) {
	case *time.Duration:
		*pointer, err = ParseDuration(text)
		return err
	case *pipeline.Bytes:
		*pointer, err = parseBytes(text)
		return err
	case encoding.TextUnmarshaler:
		return pointer.UnmarshalText([]byte(text))
	}

	var expected string
	switch {
	case target.Kind() == reflect.String:
		target.SetString(text)
	case target.Kind() == reflect.Bool:
		target.SetBool(strings.EqualFold(text, "true"))
		if !target.Bool() && !strings.EqualFold(text, "false") {
			expected = "true or false"
		}
	case target.CanInt():
		n, err := strconv.ParseInt(text, 10, target.Type().Bits())
		target.SetInt(n)
		if err != nil {
			expected = fmt.Sprintf("a whole number of at most %d bits", target.Type().Bits())
		}
	case target.CanUint():
		n, err := strconv.ParseUint(text, 10, target.Type().Bits())
		target.SetUint(n)
		if err != nil {
			expected = fmt.Sprintf("a whole number from 0 to %d", uint64(math.MaxUint64)>>(64-target.Type().Bits()))
		}
	default:
		n, err := strconv.ParseFloat(text, 64)
		target.SetFloat(n)
		if err != nil || math.IsNaN(n) {
			expected = "a number"
		}
	}
	if expected != "" {
		return fmt.Errorf("expected %s, but found %q", expected, text)
	}
	return nil
}

// ParseDuration reads a duration with a unit, where a whole number of days is allowed too. Only 0 needs no unit.
func ParseDuration(text string) (time.Duration, error) {
	plain := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if days, err := strconv.ParseUint(strings.TrimSuffix(plain, "d"), 10, 16); err == nil && strings.HasSuffix(plain, "d") {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	d, err := time.ParseDuration(plain)
	switch {
	case err != nil && isNumber(plain):
		return 0, fmt.Errorf(`%s has no unit; write "%[1]ss" for seconds, or use ms, m, h or d`, plain)
	case err != nil || d < 0:
		return 0, fmt.Errorf(`%q is not a duration; write one like "500ms", "30s", "5m", "2h" or "1d"`, text)
	}
	return d, nil
}

func parseBytes(text string) (pipeline.Bytes, error) {
	n, err := humanize.ParseBytes(text)
	switch {
	case isNumber(text) && text != "0":
		return 0, fmt.Errorf(`%s has no unit; write "%[1]sB" for bytes, or use KiB, MiB or GiB`, text)
	case err != nil || n > math.MaxInt64/2 || strings.Contains(text, ","):
		return 0, fmt.Errorf(`%q is not a size; write one like "512KiB", "1.5MiB" or "2GiB"`, text)
	}
	return pipeline.Bytes(n), nil
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// checkRange applies the tags min and max.
func checkRange(value reflect.Value, text string, tag reflect.StructTag) error {
	compare := func(limit string) int {
		bound := mustParse(reflect.New(value.Type()).Elem(), limit)
		switch {
		case value.CanInt():
			return cmp.Compare(value.Int(), bound.Int())
		case value.CanUint():
			return cmp.Compare(value.Uint(), bound.Uint())
		default:
			return cmp.Compare(value.Float(), bound.Float())
		}
	}
	if limit, ok := tag.Lookup("min"); ok && compare(limit) < 0 {
		return fmt.Errorf("%s is too small; the least is %s", text, limit)
	}
	if limit, ok := tag.Lookup("max"); ok && compare(limit) > 0 {
		return fmt.Errorf("%s is too large; the most is %s", text, limit)
	}
	return nil
}
