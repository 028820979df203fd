package rolling

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxAffixes leaves room for the unique part in a name of 255 bytes.
const maxAffixes = 200

// Config holds the keys of every sink that rolls files. Embed it. Zero turns a roll_ key off.
type Config struct {
	template.Clock
	PathTime     string            `toml:"path_time" default:"event" enum:"event,now"`
	Prefix       template.Template `toml:"prefix" default:"events"`
	Numbering    string            `toml:"numbering" default:"unique" enum:"unique,millis,series,dated"`
	Suffix       *string           `toml:"suffix"` // nil means the encoder's extension
	InUsePrefix  string            `toml:"in_use_prefix"`
	InUseSuffix  string            `toml:"in_use_suffix" default:".tmp"`
	RollSize     pipeline.Bytes    `toml:"roll_size" default:"128MiB"`
	RollBodySize pipeline.Bytes    `toml:"roll_body_size"`
	RollCount    int               `toml:"roll_count" min:"0"`
	RollInterval time.Duration     `toml:"roll_interval" default:"5m" min:"0s"`
	RollIdle     time.Duration     `toml:"roll_idle" default:"30s" min:"0s"`
}

// CheckNames returns the mistakes in the parts of a file's name, for a sink's Check.
func (c *Config) CheckNames() error {
	var mistakes []error
	length := 0
	for _, affix := range [][2]string{
		{"prefix", c.Prefix.String()}, {"suffix", c.suffix("")},
		{"in_use_prefix", c.InUsePrefix}, {"in_use_suffix", c.InUseSuffix},
	} {
		key := affix[0]
		text := affix[1]
		if strings.ContainsAny(text, "/\\\x00") {
			mistakes = append(mistakes, pipeline.KeyErrorf(key, "%q cannot be part of a file's name; directories go in path", text))
		}
		length += len(text)
		if length > maxAffixes {
			mistakes = append(mistakes, pipeline.KeyErrorf(key, "prefixes and suffixes may have %d bytes together; shorten them", maxAffixes))
			length = 0
		}
	}
	return errors.Join(mistakes...)
}

// buckets returns the template of a directory, a slash and the prefix.
func (c *Config) buckets(dir template.Template) (template.Template, error) {
	buckets, err := template.Parse(dir.String() + "/" + c.Prefix.String())
	if err != nil {
		return buckets, fmt.Errorf("path and prefix: %w", err)
	}
	return buckets, nil
}

func (c *Config) suffix(extension string) string {
	if c.Suffix == nil {
		return extension
	}
	return *c.Suffix
}
