package strictyaml

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Field describes one setting.
type Field struct {
	Key      string // dotted
	Type     string // string, bool, int, number, duration, mapping, any, "list of T" or "map of T"
	Help     string
	Default  string // as [Set] takes it; empty if there is none
	Required bool
	Enum     []string
}

// Fields returns the leaves of a struct, or of a pointer to one, in declaration
// order. Lists and maps are leaves.
func Fields(defaults any) []Field {
	if defaults == nil || baseShape(reflect.TypeOf(defaults)) != structShape {
		return nil
	}
	return leaves(indirect(reflect.ValueOf(defaults)), "", nil)
}

func leaves(v reflect.Value, prefix string, outer []reflect.Type) []Field {
	outer = append(outer, v.Type())
	var out []Field
	for _, f := range fieldsOf(v.Type()) {
		value := v.Field(f.index)
		if inner := indirect(value); shapeOf(inner.Type()) == structShape && !slices.Contains(outer, inner.Type()) {
			out = append(out, leaves(inner, prefix+f.key+".", outer)...)
			continue
		}
		leaf := Field{Key: prefix + f.key, Type: typeName(value.Type()), Help: f.help, Required: f.required, Enum: f.enum}
		if !f.required {
			leaf.Default = settingText(plainValue(value))
		}
		out = append(out, leaf)
	}
	return out
}

func typeName(t reflect.Type) string {
	switch s := shapeOf(t); s {
	case pointerShape:
		return typeName(t.Elem())
	case listShape, mapShape:
		return string(s) + " of " + typeName(t.Elem())
	case textShape:
		return string(stringShape)
	default:
		return string(s)
	}
}

// plainValue returns a default as JSON would hold it, or nil if it is empty.
func plainValue(v reflect.Value) any {
	switch shapeOf(v.Type()) {
	case boolShape:
		return v.Bool()
	case intShape:
		if v.CanUint() {
			return v.Uint()
		}
		return int(v.Int())
	case floatShape:
		return v.Float()
	case durationShape:
		return durationText(time.Duration(v.Int()))
	case textShape:
		return marshalText(v)
	default:
		if v.IsZero() {
			return nil
		}
		return filledValue(v)
	}
}

func filledValue(v reflect.Value) any {
	switch shapeOf(v.Type()) {
	case stringShape:
		return v.String()
	case pointerShape:
		return plainValue(v.Elem())
	case listShape:
		list := []any{}
		for _, item := range v.Seq2() {
			list = append(list, plainValue(item))
		}
		return list
	case mapShape:
		m := map[string]any{}
		for key, item := range v.Seq2() {
			m[key.String()] = plainValue(item)
		}
		return m
	case structShape:
		m := map[string]any{}
		for _, f := range fieldsOf(v.Type()) {
			if value := plainValue(v.Field(f.index)); value != nil {
				m[f.key] = value
			}
		}
		return m
	default:
		if n, ok := reflect.TypeAssert[*Node](v); ok {
			return n.Value()
		}
		return v.Interface()
	}
}

func marshalText(v reflect.Value) any {
	if v.IsZero() && !v.CanInt() && !v.CanUint() { // Zero is a real value only for a numbered name.
		return nil
	}
	switch m := copyOf(v).Addr().Interface().(type) {
	case encoding.TextMarshaler:
		if text, err := m.MarshalText(); err == nil {
			return string(text)
		}
		return nil
	case fmt.Stringer:
		return m.String()
	}
	if v.Kind() == reflect.String {
		return v.String()
	}
	return nil
}

// durationText writes 1h, not 1h0m0s.
func durationText(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func settingText(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			parts = append(parts, settingText(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key+"="+settingText(value[key]))
		}
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(parts, ",")
}
