package document_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

type object = map[string]any

func decode(t *testing.T, text []byte) (model object) {
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	if err := decoder.Decode(&model); err != nil || !json.Valid(text) {
		t.Fatalf("%s: %v", text, err)
	}
	return model
}

// editBoth makes one random edit to a document and to the map that stands for it.
func editBoth(t *testing.T, random *rand.Rand, root document.Field, model object) {
	name := func() string { return string(rune('a' + random.IntN(4))) }
	names := []string{name()}
	for {
		inner, ok := model[names[len(names)-1]].(object)
		if !ok || random.IntN(2) == 0 {
			break
		}
		model = inner
		names = append(names, name())
	}
	at := document.PathOf(names...)
	last := names[len(names)-1]
	switch random.IntN(4) {
	case 0:
		root.Remove(at)
		delete(model, last)
	case 1:
		got := root.Find(at).Value()
		if want, has := model[last]; has != (got != nil) || has && !reflect.DeepEqual(decode(t, []byte(`{"v":`+string(got)+`}`))["v"], want) {
			t.Fatalf("%s is %s, want %v", at, got, want)
		}
	default:
		value := []string{`1.0`, `"x,"`, `{}`, `{"a": {"b":[1]} ,"c":null}`}[random.IntN(4)]
		if _, err := root.Set(at, document.Value(value)); err != nil {
			t.Fatal(err)
		}
		model[last] = decode(t, []byte(`{"v":`+value+`}`))["v"]
	}
}

// FuzzEditsAgreeWithAMap runs steps of random edits, some of which are undone or print the body on the way.
func FuzzEditsAgreeWithAMap(f *testing.F) {
	for seed := range uint64(300) {
		f.Add(` {"a" : {"b":{"c":1} , "\u0061":2},"c":[1,{}], "c":{"d":"\\"} } `, seed)
	}
	f.Fuzz(func(t *testing.T, body string, seed uint64) {
		if !json.Valid([]byte(body)) || !strings.HasPrefix(strings.TrimSpace(body), "{") {
			return
		}
		random := rand.New(rand.NewPCG(seed, 0))
		b := agenttest.Batch(agenttest.Lines(body, body)...)
		defer b.Release()
		models := []object{decode(t, []byte(body)), decode(t, []byte(body))}
		for range 6 {
			var next []object
			_, err := apply(b, func(e pipeline.Event, root document.Field) error {
				encoded, _ := json.Marshal(models[e.Index()])
				model := decode(t, encoded)
				for range random.IntN(5) {
					editBoth(t, random, root, model)
				}
				if random.IntN(6) == 0 {
					e.Body()
				}
				switch random.IntN(8) {
				case 0:
					return errors.New("undo the step")
				case 1:
					e.Restore()
					model = models[e.Index()]
				}
				next = append(next, model)
				return nil
			})
			if err == nil {
				models = next
			}
		}
		for e := range b.All() {
			if got := decode(t, e.Body()); !reflect.DeepEqual(got, models[e.Index()]) {
				t.Fatalf("got %s, want %v", e.Body(), models[e.Index()])
			}
		}
	})
}
