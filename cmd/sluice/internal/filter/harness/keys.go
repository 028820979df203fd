package harness

import (
	"maps"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/connectors/java"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/runtime"
)

// Keys are the keys of a config's table of type "wasm" or "script".
type Keys = map[string]any

// Merge returns the keys of all layers. Later ones win, and tables merge key by key.
func Merge(layers ...Keys) Keys {
	merged := Keys{}
	for _, layer := range layers {
		for key, value := range layer {
			below, _ := merged[key].(Keys)
			if table, ok := value.(Keys); ok {
				value = Merge(below, table)
			}
			merged[key] = value
		}
	}
	return merged
}

// KeysOf returns the keys of a running agent's interceptor or selector.
func KeysOf(d admin.Description) (keys Keys, err error) {
	_, err = toml.Decode(d.Keys, &keys)
	return keys, err
}

// WasmKeys is like [KeysOf], but leaves out the keys that give the filter's code. It returns none for a built-in type,
// whose keys mean nothing to a module or a script, and only the params of a Java class.
func WasmKeys(d admin.Description) (Keys, error) {
	if d.Type == java.Interceptor.Type {
		keys, err := KeysOf(d)
		maps.DeleteFunc(keys, func(key string, _ any) bool { return key != "params" })
		return keys, err
	}
	if d.Type != runtime.Interceptor.Type && d.Type != runtime.ScriptInterceptor.Type {
		return nil, nil
	}
	keys, err := KeysOf(d)
	for _, key := range []string{"module", "file", "language", "source"} {
		delete(keys, key)
	}
	return keys, err
}

// definitionFor returns the type that takes these keys: "script" if they name one, or else "wasm".
func definitionFor(keys Keys) pipeline.Definition {
	if keys["file"] != nil {
		return runtime.ScriptInterceptor
	}
	return runtime.Interceptor
}
