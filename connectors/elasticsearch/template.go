package elasticsearch

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

// maxTemplateBytes is several times a template with every field of the Elastic Common Schema.
const maxTemplateBytes = 8 << 20

//go:embed logs_mappings.json
var logsMappings []byte

// object is a decoded JSON object, with its numbers as they were written.
type object = map[string]any

// templating decides which index template the sink installs, if any.
type templating struct {
	IndexTemplate          string        `toml:"index_template" default:"none" enum:"none,logs"`
	IndexTemplateFile      pipeline.Path `toml:"index_template_file"`
	IndexTemplateName      string        `toml:"index_template_name"`
	IndexTemplateOverwrite bool          `toml:"index_template_overwrite"`

	template     object // nil for none
	templateName string
	pattern      string // matches every name that the key index can give
}

func (t *templating) builtIn() bool { return t.IndexTemplate == "logs" }

// checkTemplate prepares the template.
func (s *sink) checkTemplate() (err error) {
	s.pattern = strings.ToLower(s.Index.Pattern())
	s.templateName = s.IndexTemplateName
	if s.templateName == "" {
		s.templateName = "sluice-" + strings.ReplaceAll(s.pattern, "*", "x")
	} else if err := s.checkName([]byte(s.templateName)); err != nil {
		return pipeline.KeyErrorf("index_template_name", "it must follow the rules for an index: %w", err)
	}

	const needsTemplate = "needs index_template or index_template_file"
	switch {
	case s.builtIn() && s.IndexTemplateFile != "":
		return pipeline.KeyErrorf("index_template_file", `cannot be used with index_template = "logs"; remove one`)
	case s.builtIn():
		s.template, err = s.logsTemplate()
	case s.IndexTemplateFile != "":
		s.template, err = readTemplate(string(s.IndexTemplateFile))
	case s.IndexTemplateName != "":
		return pipeline.KeyErrorf("index_template_name", needsTemplate)
	case s.IndexTemplateOverwrite:
		return pipeline.KeyErrorf("index_template_overwrite", needsTemplate)
	default:
		return nil
	}

	switch {
	case err != nil:
		return pipeline.KeyErrorf("index_template_file", "%w", err)
	case s.template["index_patterns"] != nil:
	case strings.HasPrefix(s.pattern, "*"):
		return pipeline.KeyErrorf("index", `it starts with an escape, so a template for %q would apply to other programs' indexes too; `+
			`start it with a fixed text, such as "app-"`, s.pattern)
	default:
		s.template["index_patterns"] = []any{s.pattern}
	}
	return nil
}

// logsTemplate returns the built-in template, with no pattern and no priority.
func (s *sink) logsTemplate() (object, error) {
	mappings, err := decodeObject(logsMappings)
	if err != nil {
		return nil, err
	}
	if s.Format == "json" {
		mappings["properties"].(object)[s.TextField] = object{"type": "text"}
	}
	template := object{"template": object{"mappings": mappings}}
	if s.DataStream {
		template["data_stream"] = object{}
	}
	return template, nil
}

func readTemplate(path string) (object, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxTemplateBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxTemplateBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxTemplateBytes>>20)
	}
	template, err := decodeObject(format.TrimBOM(text))
	if err != nil {
		return nil, fmt.Errorf("%s must be one JSON object, in UTF-8 and with no comments: %w", path, err)
	}
	for _, key := range slices.Sorted(maps.Keys(template)) {
		switch key {
		case "mappings", "settings", "aliases", "order":
			return nil, fmt.Errorf(`%s has %q at its top, like a legacy template; `+
				`put mappings, settings and aliases within "template", and write "priority" for "order"`, path, key)
		case "index_templates":
			return nil, fmt.Errorf(`%s is a list of templates, as the server prints it; keep only the object under "index_template"`, path)
		}
	}
	if _, isObject := template["_meta"].(object); !isObject && template["_meta"] != nil {
		return nil, fmt.Errorf(`in %s, "_meta" must be an object`, path)
	}
	return template, nil
}

func decodeObject(text []byte) (decoded object, err error) {
	// Unmarshal checks all of the text, but only a Decoder keeps numbers exact.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("line %d: %w", line, syntax)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&decoded) != nil || decoded == nil {
		return nil, errors.New("it does not start with {")
	}
	return decoded, nil
}
