package config

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// The shape's reading of a text agrees with the parser's: it finds a long key wherever that stands, and nothing else.
func FuzzShape(f *testing.F) {
	for _, seed := range []string{"[a.K]\nb = 1", "a = 'K' # K", "a = [{ b = \"\"\"K\"\"\"\" }, { 'K' = 1 }]", "[[a]]\nb = [\n['K']]\nc.\"K\" = 1.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > maxNesting {
			return
		}
		long := strings.Repeat("K", maxKeyBytes+1)
		text = strings.ReplaceAll(text, "K", long)
		refusal := checkShape(text)
		meta, err := toml.Decode(text, new(map[string]any))
		if err != nil {
			return
		}
		hasLongKey := false
		for _, key := range meta.Keys() {
			hasLongKey = hasLongKey || strings.Contains(key.String(), long)
		}
		if hasLongKey != (refusal != nil) {
			t.Errorf("a long key: %v; refused: %v", hasLongKey, refusal)
		}
	})
}
