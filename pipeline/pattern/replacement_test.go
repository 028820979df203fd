package pattern

import "testing"

func FuzzReplacement(f *testing.F) {
	f.Add(`a$1${b}\$$12`)
	f.Fuzz(func(t *testing.T, text string) {
		pieces, _ := ParseReplacement(text, []string{"", "b"})
		for _, p := range pieces {
			if p.Group > 1 {
				t.Errorf("group %d does not exist", p.Group)
			}
		}
	})
}
