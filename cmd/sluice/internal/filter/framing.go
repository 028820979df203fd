package filter

import (
	"fmt"
	"io"
	"strings"

	"github.com/BurntSushi/toml"
)

// framingKeys are the keys by which a source makes events of its input in another way than `sluice filter run` does.
type framingKeys struct {
	Format    string
	Multiline any
	Encoding  any
}

func (k framingKeys) given() (keys []string) {
	if k.Format != "" && !strings.EqualFold(k.Format, "lines") {
		keys = append(keys, "format")
	}
	if k.Multiline != nil {
		keys = append(keys, "multiline")
	}
	if k.Encoding != nil {
		keys = append(keys, "encoding")
	}
	return keys
}

// noteFraming says which keys are not applied, if the arguments are a config and stand for one of its sources.
func noteFraming(w io.Writer, args []string) {
	var config struct {
		Sources      map[string]framingKeys
		Interceptors map[string]any
	}
	if _, err := toml.DecodeFile(args[0], &config); err != nil {
		return // the tables that are not tried may be wrong
	}
	for name, source := range config.Sources {
		isMeant := len(args) == 1 || args[1] == name && config.Interceptors[name] == nil
		if keys := source.given(); isMeant && len(keys) > 0 {
			fmt.Fprintf(w, "note: this command does not apply the %s of source %q, so each line reaches the interceptors as it is, "+
				"and may fail here although it would not in the agent.\n"+
				`To try an event as the source would make it, add --from-json and give a line such as {"body":"first\nsecond"}.`+"\n",
				strings.Join(keys, " and "), name)
		}
	}
}
