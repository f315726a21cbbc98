package strictyaml

import (
	"reflect"
	"slices"
)

const (
	boolPattern     = `^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Yy][Ee][Ss]|[Nn][Oo]|[Oo][Nn]|[Oo][Ff][Ff])$`
	durationPattern = `^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$`
)

// Schema returns a JSON Schema (2020-12) for a struct that holds its defaults.
// It accepts what [Node.Decode] accepts, so an editor flags no valid file: null
// for an optional key, a quoted number, a lone scalar for a list. It has no
// "$schema" key, so that it can be placed inside another schema.
func Schema(defaults any) map[string]any {
	if defaults == nil {
		return map[string]any{"type": "object", "additionalProperties": false}
	}
	return schemaOf(reflect.ValueOf(defaults), nil, nil)
}

func schemaOf(v reflect.Value, enum []string, outer []reflect.Type) map[string]any {
	v = indirect(v)
	switch s := shapeOf(v.Type()); s {
	case anyShape:
		return map[string]any{}
	case structShape:
		return structSchema(v, outer)
	case mapShape:
		elem := reflect.Zero(v.Type().Elem())
		values := schemaOf(elem, enum, outer)
		if !needsKeys(elem.Type()) {
			allowNull(values)
		}
		return map[string]any{"type": "object", "additionalProperties": values}
	case listShape:
		elem := reflect.Zero(v.Type().Elem())
		list := map[string]any{"type": "array", "items": schemaOf(elem, enum, outer)}
		switch s := baseShape(elem.Type()); {
		case s.collection():
			return list
		case s == anyShape:
			return map[string]any{"anyOf": []any{list, scalarSchema(elem, stringShape)}}
		}
		return map[string]any{"anyOf": []any{list, schemaOf(elem, enum, outer)}}
	default:
		if len(enum) > 0 {
			return enumSchema(enum)
		}
		return scalarSchema(v, s)
	}
}

func structSchema(v reflect.Value, outer []reflect.Type) map[string]any {
	if slices.Contains(outer, v.Type()) { // A type that holds itself is described once.
		return map[string]any{"type": "object"}
	}
	outer = append(outer, v.Type())
	properties := map[string]any{}
	var required []any
	for _, f := range fieldsOf(v.Type()) {
		value := v.Field(f.index)
		p := schemaOf(value, f.enum, outer)
		if f.required || needsKeys(value.Type()) {
			required = append(required, f.key)
		} else {
			allowNull(p)
			if d := plainValue(value); d != nil && baseShape(value.Type()) != structShape {
				p["default"] = d
			}
		}
		if f.help != "" {
			p["description"] = f.help
		}
		properties[f.key] = p
	}
	schema := map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		schema["required"] = required
	}
	return schema
}

// needsKeys reports whether t is a struct that cannot be left out.
func needsKeys(t reflect.Type) bool {
	return shapeOf(t) == structShape && slices.ContainsFunc(fieldsOf(t), func(f field) bool {
		return f.required || needsKeys(t.Field(f.index).Type)
	})
}

// scalarSchema relies on each keyword binding only its own JSON type.
func scalarSchema(v reflect.Value, s shape) map[string]any {
	switch s {
	case boolShape:
		return map[string]any{"type": []any{"boolean", "string"}, "pattern": boolPattern}
	case intShape:
		schema := map[string]any{"type": []any{"integer", "string"}, "pattern": intPattern.String()}
		if v.CanUint() {
			schema["minimum"] = 0
		}
		return schema
	case floatShape:
		return map[string]any{"type": []any{"number", "string"}, "pattern": floatPattern.String()}
	case durationShape:
		return map[string]any{"type": []any{"string", "integer"}, "pattern": durationPattern, "minimum": 0, "maximum": 0}
	default:
		return map[string]any{"type": []any{"string", "number", "boolean"}}
	}
}

// enumSchema lists a name such as 1 both as a string and as YAML types it.
func enumSchema(enum []string) map[string]any {
	var values []any
	for _, name := range enum {
		values = append(values, name)
		if n := plainNode(position{}, name); holds[int](n) || holds[float64](n) || holds[bool](n) {
			values = append(values, n.value)
		}
	}
	return map[string]any{"enum": values}
}

func allowNull(schema map[string]any) {
	switch t := schema["type"].(type) {
	case string:
		schema["type"] = []any{t, "null"}
	case []any:
		schema["type"] = append(t, "null")
	}
	if values, ok := schema["enum"].([]any); ok {
		schema["enum"] = append(values, nil)
	}
	if choices, ok := schema["anyOf"].([]any); ok {
		schema["anyOf"] = append(choices, map[string]any{"type": "null"})
	}
}
