package strictyaml

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Decode fills what into points to, usually a struct that holds its defaults.
// Absent and null keys keep their default, a list replaces its default, and a
// map adds to it. A nil node decodes like an empty mapping. Every problem is
// reported, as joined [*Error] values in line order, and the rest is still filled.
func (n *Node) Decode(into any) error {
	v, err := target(into)
	if err != nil {
		return err
	}
	if n == nil {
		n = &Node{}
	}
	var d decoder
	d.decode(n, v, "", nil)
	return join(d.errs)
}

func target(into any) (reflect.Value, error) {
	v := reflect.ValueOf(into)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return v, fmt.Errorf("cannot decode into %T: need a pointer that is not nil", into)
	}
	return v.Elem(), nil
}

type decoder struct{ errs []*Error }

// fail records an error about the value that label names.
func (d *decoder) fail(at position, label, message string) {
	if label != "" {
		message = label + ": " + message
	}
	d.errs = append(d.errs, at.errorf("%s", message))
}

func (d *decoder) mismatch(n *Node, label, want string) {
	d.fail(n.pos, label, expected(want, n).Error())
}

func (d *decoder) decode(n *Node, v reflect.Value, label string, enum []string) {
	s := shapeOf(v.Type())
	// A struct that is left out still has its required keys.
	if n.kind == deferredKind || n.kind == nullKind && s != structShape {
		return
	}
	switch s {
	case anyShape:
		if v.Type() == nodeType {
			v.Set(reflect.ValueOf(n))
		} else {
			v.Set(reflect.ValueOf(n.Value()))
		}
	case pointerShape:
		v.Set(copyOf(v))
		d.decode(n, v.Elem(), label, enum)
	case structShape:
		d.decodeStruct(n, v, label)
	case mapShape:
		d.decodeMap(n, v, label, enum)
	case listShape:
		d.decodeList(n, v, label, enum)
	default:
		if err := decodeScalar(n, v, enum); err != nil {
			d.fail(n.pos, label, err.Error())
		}
	}
}

func (d *decoder) decodeStruct(n *Node, v reflect.Value, label string) {
	if n.kind != mappingKind && n.kind != nullKind {
		d.mismatch(n, label, "a mapping")
		return
	}
	fields := fieldsOf(v.Type())
	keys := keysOf(fields)
	misspelt := map[string]bool{}
	for _, e := range n.entries {
		if !slices.Contains(keys, e.key) {
			d.fail(e.pos, "", Unknown("key", e.key, keys))
			if name, likely := nearest(e.key, keys); likely {
				misspelt[name] = true
			}
		}
	}
	for _, f := range fields {
		e, present := n.find(f.key)
		switch {
		case !present && misspelt[f.key]:
		case !present && f.required:
			d.fail(n.pos, label, fmt.Sprintf("missing required key %q", f.key))
		case !present:
			d.decode(&Node{pos: n.pos}, v.Field(f.index), f.key, f.enum)
		case f.required && e.value.kind == nullKind:
			d.fail(e.pos, label, fmt.Sprintf("required key %q has no value", f.key))
		default:
			d.decode(e.value, v.Field(f.index), f.key, f.enum)
		}
	}
}

func (d *decoder) decodeMap(n *Node, v reflect.Value, label string, enum []string) {
	if n.kind != mappingKind {
		d.mismatch(n, label, "a mapping")
		return
	}
	v.Set(copyOf(v))
	for _, e := range n.entries {
		if e.value.kind != deferredKind {
			updateEntry(v, e.key, func(value reflect.Value) { d.decode(e.value, value, keyLabel(e.key), enum) })
		}
	}
}

// keyLabel makes a key that the user chose fit for a message.
func keyLabel(key string) string {
	if q := quote(key); key == "" || q != `"`+key+`"` || strings.Contains(key, " ") {
		return q
	}
	return key
}

func (d *decoder) decodeList(n *Node, v reflect.Value, label string, enum []string) {
	elem := v.Type().Elem()
	items := n.items
	if n.kind == scalarKind && !baseShape(elem).collection() {
		items = []*Node{n}
	} else if n.kind != listKind {
		d.mismatch(n, label, "a list")
		return
	}
	list := reflect.MakeSlice(v.Type(), 0, len(items))
	for i, item := range items {
		value := reflect.New(elem).Elem()
		switch {
		case item.kind == deferredKind:
			continue
		case item.kind == nullKind && shapeOf(elem) != anyShape:
			d.fail(item.pos, label, "item "+strconv.Itoa(i+1)+" has no value")
		default:
			d.decode(item, value, label, enum)
		}
		list = reflect.Append(list, value)
	}
	if list.Len() > 0 || len(items) == 0 { // Otherwise every item is deferred.
		v.Set(list)
	}
}
