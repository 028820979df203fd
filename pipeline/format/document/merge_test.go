package document_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// mergeModel merges one map into another, whose values give way.
func mergeModel(into, from object) {
	for name, value := range from {
		old, oldIsObject := into[name].(object)
		inner, isObject := value.(object)
		if oldIsObject && isObject {
			mergeModel(old, inner)
		} else {
			into[name] = value
		}
	}
}

// isComparableObject leaves out the texts in which encoding/json takes two different names for one, and those nested
// deeper than a merge goes.
func isComparableObject(text string) bool {
	_, err := jsonscan.SkipValue([]byte(text), 0, document.MaxPathDepth)
	return err == nil && text[0] == '{' && strings.HasSuffix(text, "}") && json.Valid([]byte(text)) &&
		utf8.ValidString(text) && !strings.Contains(strings.ToLower(text), `\ud`)
}

func FuzzMergeAgreesWithAMap(f *testing.F) {
	f.Add(`{"a" : {"b":1,"b":{"c":2}}, "\u0064":null,"e":[]}`, `{"a":{"b":{"x":1}},"d":{"y":1},"e":1,"e":{"z":1,"z":2}}`)
	f.Fuzz(func(t *testing.T, body, added string) {
		if !isComparableObject(body) || !isComparableObject(added) {
			return
		}
		got := edited(body, func(root document.Field) error {
			distinct := new(jsonscan.RepeatFinder).KeepLast([]byte(added))
			root.Merge(distinct, document.Field.Replace)
			return nil
		})
		want := decode(t, []byte(body))
		mergeModel(want, decode(t, []byte(added)))
		if !reflect.DeepEqual(decode(t, []byte(got)), want) {
			t.Errorf("got %s, want %v", got, want)
		}
	})
}
