package config

import (
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

type object = map[string]any

// secretFileName is that of the definition of { file = "path" }.
const secretFileName = "secret_file"

// Schema returns the JSON Schema (draft 7) of a config. It is stricter than [Load] about letter case only.
// Each key's title says what it takes, and its description is its line in the type's sample.
func Schema(options Options) map[string]any {
	top := object{
		"agent":        tableSchema("", new(Agent)),
		"dead_letters": tableSchema("", new(DeadLetters)),
		"clusters":     eachIs(object{"type": "object"}),
		"sink_groups":  eachIs(tableSchema("", new(Group))),
	}
	var reporters []any
	for _, build := range options.Reporters {
		reporters = append(reporters, build())
	}
	top["monitoring"] = tableSchema("", reporters...)

	types := object{secretFileName: tableSchema("", new(secretFile))}
	for kind, common := range map[pipeline.Kind]any{
		pipeline.KindSource: new(Source), pipeline.KindInterceptor: new(interceptorKeys), pipeline.KindSelector: new(selectorKeys),
		pipeline.KindChannel: new(Channel), pipeline.KindSink: new(Sink),
	} {
		top[string(kind)+"s"] = eachIs(kindSchema(kind, common, options.Definitions, types))
	}
	return object{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "A Sluice agent",
		"type": "object", "properties": top, "additionalProperties": false, "definitions": types,
	}
}

func eachIs(schema object) object { return object{"type": "object", "additionalProperties": schema} }

// kindSchema describes the keys that all of a kind have, and adds to types what each of its types allows.
func kindSchema(kind pipeline.Kind, common any, definitions []pipeline.Definition, types object) object {
	shared := tableSchema("", new(headKeys), common)
	delete(shared, "additionalProperties")
	var names []string
	var rules []object
	for _, d := range definitions {
		if d.Kind != kind {
			continue
		}
		own := tableSchema(d.Sample, d.New())
		name := string(kind) + "." + d.Type
		for key := range shared["properties"].(object) {
			own["properties"].(object)[key] = true
		}
		if required, ok := own["required"]; ok { // a cluster may have them
			own["if"] = object{"required": []string{"cluster"}}
			own["else"] = object{"required": required}
			delete(own, "required")
		}
		types[name] = own
		names = append(names, d.Type)
		rules = append(rules, object{
			"if":   object{"properties": object{"type": object{"const": d.Type}}, "required": []string{"type"}},
			"then": object{"$ref": "#/definitions/" + name},
		})
	}
	shared["properties"].(object)["type"] = object{"title": "type", "enum": names}
	shared["allOf"] = rules
	return shared
}

// tableSchema describes a table that fills each of the structs that targets point to.
func tableSchema(sample string, targets ...any) object {
	properties := object{}
	required := []string{}
	for _, target := range targets {
		for _, f := range fieldsOf(reflect.ValueOf(target).Elem()) {
			schema := valueSchema(f.value.Type(), f.tag)
			if text, ok := f.tag.Lookup("default"); ok {
				schema["default"] = text
			}
			if example := sampleOf(f.key, sample); example != "" {
				schema["description"] = example
			}
			properties[f.key] = schema
			if f.required {
				required = append(required, f.key)
			}
		}
	}
	table := object{"title": "table", "type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		table["required"] = required
	}
	return table
}

// sampleOf returns a key's value and comment, from a line that may itself be commented out.
func sampleOf(key, sample string) string {
	line := regexp.MustCompile(`(?m)^(?:# )?` + regexp.QuoteMeta(key) + ` = (.*[^[{\n])$`)
	if match := line.FindStringSubmatch(sample); match != nil {
		return strings.Join(strings.Fields(match[1]), " ")
	}
	return ""
}

// valueSchema follows [table.set].
func valueSchema(t reflect.Type, tag reflect.StructTag) object {
	switch zero := reflect.New(t).Elem(); {
	case t.Kind() == reflect.Pointer:
		return valueSchema(t.Elem(), tag)
	case t.Kind() == reflect.Interface:
		return object{"title": "any value"}
	case t == reflect.TypeFor[whenKey]():
		headers := valueSchema(reflect.TypeFor[map[string][]string](), tag)
		return object{"title": "expression, or " + headers["title"].(string), "anyOf": []object{{"type": "string"}, headers}}
	case t == reflect.TypeFor[pipeline.Secret]():
		return object{"title": "secret", "anyOf": []object{scalarSchema(t, tag), {"$ref": "#/definitions/" + secretFileName}}}
	case takesText(zero, tag):
		return object{"title": "text", "anyOf": []object{scalarSchema(t, tag), {"$ref": "#/definitions/" + secretFileName}}}
	case t.Kind() == reflect.Slice && !isText(zero):
		item := valueSchema(t.Elem(), tag)
		return object{"title": "list of " + item["title"].(string), "anyOf": []object{item, {"type": "array", "items": item}}}
	case t.Kind() == reflect.Map:
		item := valueSchema(t.Elem(), tag)
		return object{"title": "names, each with " + item["title"].(string), "type": "object", "additionalProperties": item}
	case isTable(zero):
		return tableSchema("", zero.Addr().Interface())
	}
	return scalarSchema(t, tag)
}

const hasVariable = `\$\{`

// scalarSchema allows a string for anything, since a variable needs one.
func scalarSchema(t reflect.Type, tag reflect.StructTag) object {
	withUnit := object{
		"type":    []string{"string", "integer"},
		"pattern": `^0$|^[\d.].*[a-zA-Z]$|` + hasVariable,
		"minimum": 0,
		"maximum": 0,
	}
	var title string
	var schema object
	switch zero := reflect.New(t).Elem(); {
	case tag.Get("enum") != "":
		choices := strings.Split(tag.Get("enum"), ",")
		title = strings.Join(choices, " | ")
		schema = object{"anyOf": []object{{"enum": choices}, {"type": "string", "pattern": `^\d+$|` + hasVariable}, {"type": "number"}}}
	case t == reflect.TypeFor[time.Duration]():
		title = "duration"
		schema = withUnit
	case t == reflect.TypeFor[pipeline.Bytes]():
		title = "size"
		schema = withUnit
	case t == reflect.TypeFor[pipeline.Path]():
		title = "path"
		schema = object{"type": "string"}
	case t.Kind() == reflect.String || isText(zero):
		title = "text"
		schema = object{"type": []string{"string", "integer", "boolean"}}
	case t.Kind() == reflect.Bool:
		title = "true | false"
		schema = object{"type": []string{"boolean", "string"}, "pattern": `^(true|false)$|` + hasVariable}
	default:
		title = "number"
		schema = object{"type": []string{"number", "string"}, "pattern": `^-?[\d.]+$|` + hasVariable}
	}
	if limit, ok := tag.Lookup("min"); ok {
		title += " from " + limit
	}
	if limit, ok := tag.Lookup("max"); ok {
		title += " up to " + limit
	}
	schema["title"] = title
	return schema
}
