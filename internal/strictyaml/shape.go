package strictyaml

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"time"
)

// shape is how a Go type is written in YAML. Decode, Set, Fields and Schema all
// go by it, so they agree.
type shape string

const (
	unsupportedShape shape = "unsupported"
	stringShape      shape = "string"
	textShape        shape = "text"
	boolShape        shape = "bool"
	intShape         shape = "int"
	floatShape       shape = "number"
	durationShape    shape = "duration"
	listShape        shape = "list"
	mapShape         shape = "map"
	structShape      shape = "mapping"
	pointerShape     shape = "pointer"
	anyShape         shape = "any"
)

var nodeType = reflect.TypeFor[*Node]()

func shapeOf(t reflect.Type) shape {
	switch zero := reflect.Zero(t); {
	case t == nodeType, t.Kind() == reflect.Interface && t.NumMethod() == 0:
		return anyShape
	case t == reflect.TypeFor[time.Duration]():
		return durationShape
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return textShape
	case t.Kind() == reflect.String:
		return stringShape
	case t.Kind() == reflect.Bool:
		return boolShape
	case zero.CanInt(), zero.CanUint():
		return intShape
	case zero.CanFloat():
		return floatShape
	case t.Kind() == reflect.Slice:
		return listShape
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return mapShape
	case t.Kind() == reflect.Struct:
		return structShape
	case t.Kind() == reflect.Pointer:
		return pointerShape
	}
	return unsupportedShape
}

// baseShape is the shape behind any pointers.
func baseShape(t reflect.Type) shape { return shapeOf(indirect(reflect.Zero(t)).Type()) }

// indirect follows pointers, and takes a nil one for a zero value.
func indirect(v reflect.Value) reflect.Value {
	for shapeOf(v.Type()) == pointerShape {
		if v.IsNil() {
			v = reflect.New(v.Type().Elem())
		}
		v = v.Elem()
	}
	return v
}

func (s shape) collection() bool { return s == listShape || s == mapShape || s == structShape }

// field is a struct field with a yaml tag.
type field struct {
	index     int
	key, help string
	enum      []string
	required  bool
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for i := range t.NumField() {
		sf := t.Field(i)
		key, _, _ := strings.Cut(sf.Tag.Get("yaml"), ",")
		if key == "" || key == "-" || !sf.IsExported() {
			continue
		}
		fields = append(fields, field{
			index: i, key: key, help: sf.Tag.Get("help"),
			enum: splitList(sf.Tag.Get("enum")), required: sf.Tag.Get("required") == "true",
		})
	}
	return fields
}

func keysOf(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

func splitList(s string) []string {
	var items []string
	for item := range strings.SplitSeq(s, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return slices.Clip(items)
}

// copyOf returns a settable copy of v. A map's entries and a pointer's target
// are copied too, because defaults are often shared and must not be changed.
func copyOf(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	switch shapeOf(v.Type()) {
	case mapShape:
		out.Set(reflect.MakeMap(v.Type()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(key, value)
		}
	case pointerShape:
		out.Set(reflect.New(v.Type().Elem()))
		if !v.IsNil() {
			out.Elem().Set(v.Elem())
		}
	default:
		out.Set(v)
	}
	return out
}

// updateEntry lets change edit a copy of the map's entry, and stores the copy.
func updateEntry(m reflect.Value, key string, change func(reflect.Value)) {
	k := reflect.ValueOf(key).Convert(m.Type().Key())
	value := reflect.New(m.Type().Elem()).Elem()
	if old := m.MapIndex(k); old.IsValid() {
		value.Set(old)
	}
	change(value)
	m.SetMapIndex(k, value)
}
