package filter

import (
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// maxSetBytes is far above real use, and keeps deep nesting cheap to parse.
const maxSetBytes = 4 << 10

// settings are the flags that stand for a config's table of type "wasm".
type settings struct{ params, files, sets []string }

func addSettings(cmd *cobra.Command) *settings {
	var s settings
	cmd.Flags().StringArrayVarP(&s.params, "param", "p", nil, "a param for the filter, as `name=value`; may be repeated")
	cmd.Flags().StringArrayVar(&s.files, "file", nil, "grant a lookup file, as `name=path`; may be repeated")
	cmd.Flags().StringArrayVar(&s.sets, "set", nil,
		"any key of a wasm table, as `key=value` in TOML, such as timeout=5s; may be repeated")
	return &s
}

func (s *settings) keys() (harness.Keys, error) {
	params, err := cli.Pairs("--param", s.params)
	if err != nil {
		return nil, err
	}
	files, err := cli.Pairs("--file", s.files)
	if err != nil {
		return nil, err
	}
	for name, path := range files {
		if files[name], err = filepath.Abs(path.(string)); err != nil {
			return nil, err
		}
	}
	var layers []harness.Keys
	for _, set := range s.sets {
		keys, err := parseSet(set)
		if err != nil {
			return nil, err
		}
		layers = append(layers, keys)
	}
	for key, table := range map[string]harness.Keys{"params": params, "files": files} {
		if len(table) > 0 {
			layers = append(layers, harness.Keys{key: table})
		}
	}
	return harness.Merge(layers...), nil
}

// parseSet reads a line of TOML. A plain string may go without its quotes, which a shell would take anyway.
func parseSet(set string) (keys harness.Keys, err error) {
	key, value, ok := strings.Cut(set, "=")
	if !ok || len(set) > maxSetBytes {
		return nil, cli.Usagef("--set takes key=value of up to 4 KiB, not %.100q", set)
	}
	value = strings.TrimSpace(value)
	if _, err = toml.Decode(set, &keys); err != nil && strings.IndexAny(value, `"'[{`) != 0 {
		text, _ := toml.Marshal(map[string]string{"v": value}) // a string always encodes
		_, err = toml.Decode(key+strings.TrimPrefix(string(text), "v"), &keys)
	}
	if err != nil {
		return nil, cli.Usagef("--set %q: %w", set, err)
	}
	return keys, nil
}

// host runs filters whose relative paths count from dir.
func host(app *cli.App, dir string) harness.Host {
	return harness.Host{Log: app.Log, Dir: dir}
}

// hostOf runs filters of the same type as one in a config. Its Definition is zero if the agent has that type built in.
func hostOf(app *cli.App, d admin.Description) harness.Host {
	h := host(app, d.ConfigDir)
	for _, definition := range app.Components {
		if definition.Kind == d.Kind && definition.Type == d.Type {
			h.Definition = definition
		}
	}
	return h
}
