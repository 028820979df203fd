package field

import "strings"

// Separator is a config's text that stands between values. In it `\t` is a tab and `\n` a line feed, also within TOML's
// single quotes.
type Separator string

var separatorEscapes = strings.NewReplacer(`\t`, "\t", `\n`, "\n")

// UnmarshalText lets a separator be a config's value.
func (s *Separator) UnmarshalText(text []byte) error {
	*s = Separator(separatorEscapes.Replace(string(text)))
	return nil
}
