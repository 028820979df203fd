package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// localLayouts has the layout of each kind of TOML date or time that has no offset, by the name that the decoder gives its zone.
var localLayouts = map[string]string{
	"datetime-local": "2006-01-02T15:04:05.999999999",
	"date-local":     time.DateOnly,
	"time-local":     "15:04:05.999999999",
}

// appendTOML appends a config's value as JSON. Unlike encoding/json, it keeps 1.0 a float and a date a date.
func appendTOML(dst []byte, value any) (_ []byte, err error) {
	switch value := value.(type) {
	case string:
		if reference.MatchString(value) {
			return nil, errReference
		}
		return jsonscan.AppendQuote(dst, []byte(value)), nil
	case bool:
		return strconv.AppendBool(dst, value), nil
	case int64:
		return strconv.AppendInt(dst, value, 10), nil
	case float64:
		return appendFloat(dst, value)
	case time.Time:
		layout, isLocal := localLayouts[value.Location().String()]
		if !isLocal {
			layout = time.RFC3339Nano
		}
		return appendTOML(dst, value.Format(layout))
	case map[string]any:
		return appendTable(dst, value)
	}
	items := reflect.ValueOf(value) // a list of any values, or of tables
	dst = append(dst, '[')
	for i := range items.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, err = appendTOML(dst, items.Index(i).Interface())
		if err != nil {
			return nil, err
		}
	}
	return append(dst, ']'), nil
}

func appendFloat(dst []byte, value float64) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, errors.New("JSON has no inf or nan; write a number")
	}
	if !bytes.ContainsAny(text, ".e") {
		text = append(text, ".0"...)
	}
	return append(dst, text...), nil
}

func appendTable(dst []byte, table map[string]any) (_ []byte, err error) {
	dst = append(dst, '{')
	for i, name := range slices.Sorted(maps.Keys(table)) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = jsonscan.AppendQuote(dst, []byte(name))
		dst, err = appendTOML(append(dst, ':'), table[name])
		if err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}
