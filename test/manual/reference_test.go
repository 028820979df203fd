package manual

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

var update = flag.Bool("update", false, "write the generated pages")

func TestMain(m *testing.M) { binary.Main(m) }

func TestTheGeneratedPagesAreCurrent(t *testing.T) {
	schema := binary.In(t, nil).Run(t, 0, "schema").Stdout()
	var root node
	if err := json.Unmarshal([]byte(schema), &root); err != nil {
		t.Fatal(err)
	}
	for page, want := range map[string]string{"docs/sluice.schema.json": schema, "docs/reference.md": reference(root)} {
		if *update {
			if err := os.WriteFile(binary.Checkout(page), []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if read(t, page) != want {
			t.Errorf("%s is stale; run: go test ./test/manual -update", page)
		}
	}
}

// node is as much of a JSON Schema as the reference shows.
type node struct {
	Title, Description, Default string
	Properties, Definitions     map[string]node
	Each                        *node `json:"additionalProperties"`
	Required                    []string
	Else                        struct{ Required []string }
	AnyOf                       []node
}

// UnmarshalJSON takes the schemas true and false as empty.
func (n *node) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return nil
	}
	type plain node
	return json.Unmarshal(text, (*plain)(n))
}

func reference(root node) string {
	var page strings.Builder
	page.WriteString(`<!-- Generated from the config types by: go test ./test/manual -update -->
# Component reference

Every key of a config. [Configuration](configuration.md) explains the values, and links to each type's own page.
For completion in an editor, save ` + "`sluice schema`" + ` or [the schema](sluice.schema.json) beside the config, and start that with
` + "`#:schema ./sluice.schema.json`.\n")
	section := func(heading string, table node) {
		fmt.Fprintf(&page, "\n%s\n\n", heading)
		if keys := rows("", table); keys != "" {
			page.WriteString("| Key | Takes | Default | Example |\n|---|---|---|---|\n" + keys)
		} else {
			page.WriteString("It has no keys of its own.\n")
		}
	}
	for _, table := range []string{"agent", "dead_letters", "monitoring"} {
		section("## `["+table+"]`", root.Properties[table])
	}
	for _, kind := range []string{"source", "interceptor", "selector", "channel", "sink", "sink_group"} {
		section("## `["+kind+"s.NAME]`", *root.Properties[kind+"s"].Each)
		for _, name := range slices.Sorted(maps.Keys(root.Definitions)) {
			if own, ok := strings.CutPrefix(name, kind+"."); ok {
				section("### `"+own+"` "+kind, root.Definitions[name])
			}
		}
	}
	return page.String()
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func rows(prefix string, table node) (text string) {
	for _, key := range slices.Sorted(maps.Keys(table.Properties)) {
		value := table.Properties[key]
		if value.Title == "" {
			continue // it is among those of the whole kind
		}
		byDefault := code(value.Default)
		if slices.Contains(table.Required, key) || slices.Contains(table.Else.Required, key) {
			byDefault = "required"
		}
		for _, cell := range []string{code(prefix + key), value.Title, byDefault, code(value.Description)} {
			text += "| " + strings.ReplaceAll(cell, "|", `\|`) + " "
		}
		text += "|\n"
		if value.Each != nil && value.Each.Properties != nil {
			text += rows(prefix+key+".NAME.", *value.Each)
		} else if value.AnyOf != nil {
			value = value.AnyOf[0]
		}
		text += rows(prefix+key+".", value)
	}
	return text
}
