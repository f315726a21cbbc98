package strictyaml

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Set gives one field of the struct that into points to a value from a flag or
// an environment variable. A list takes "a,b" or "[a, b]" and is replaced. A map
// takes one entry as "map.key", or several as "k=v,k=v" or "{k: v}". On an error
// nothing is changed.
func Set(into any, dottedKey, value string) error {
	v, err := target(into)
	if err != nil {
		return err
	}
	s := setter{key: dottedKey, value: value, valid: Fields(into)}
	changed := copyOf(v)
	if err := s.walk(changed, strings.Split(dottedKey, "."), nil); err != nil {
		return err
	}
	v.Set(changed)
	return nil
}

type setter struct {
	key, value string
	valid      []Field
}

func (s setter) walk(v reflect.Value, path, enum []string) (err error) {
	if len(path) == 0 {
		return s.assign(v, enum)
	}
	switch shapeOf(v.Type()) {
	case pointerShape:
		v.Set(copyOf(v))
		return s.walk(v.Elem(), path, enum)
	case structShape:
		fields := fieldsOf(v.Type())
		if i := slices.Index(keysOf(fields), path[0]); i >= 0 {
			return s.walk(v.Field(fields[i].index), path[1:], fields[i].enum)
		}
		return s.unknown(path, v)
	case mapShape:
		key, rest := path[0], path[1:]
		if elem := baseShape(v.Type().Elem()); elem != structShape && elem != mapShape {
			key, rest = strings.Join(path, "."), nil // Labels have dots of their own.
		}
		if key == "" {
			return fmt.Errorf("%s: a name must follow the dot", keyLabel(s.key))
		}
		v.Set(copyOf(v))
		updateEntry(v, key, func(value reflect.Value) { err = s.walk(value, rest, enum) })
		return err
	default:
		return s.unknown(path, v)
	}
}

// unknown reports that v has nothing at the rest of the path. It suggests whole
// keys, from anywhere if one is close, and else from v.
func (s setter) unknown(rest []string, v reflect.Value) error {
	prefix := strings.TrimSuffix(s.key, strings.Join(rest, "."))
	var near, all []string
	for _, f := range Fields(v.Interface()) {
		near = append(near, prefix+f.Key)
	}
	for _, f := range s.valid {
		all = append(all, f.Key)
	}
	all = slices.Concat(near, all)
	if _, likely := nearest(s.key, all); likely {
		near = all
	} else if len(near) == 0 {
		near = []string{strings.TrimSuffix(prefix, ".")}
	}
	return errors.New(Unknown("key", s.key, near))
}

func (s setter) assign(v reflect.Value, enum []string) error {
	label := keyLabel(s.key)
	if baseShape(v.Type()) == structShape {
		var keys []string
		for _, f := range Fields(v.Interface()) {
			keys = append(keys, s.key+"."+f.Key)
		}
		return fmt.Errorf("%s is a section: set one of %s", label, strings.Join(keys, ", "))
	}
	n, err := parseSetting(s.value, baseShape(v.Type()))
	if err != nil {
		if placed, ok := errors.AsType[*Error](err); ok {
			placed.Line, placed.Column = 0, 0
		}
		return fmt.Errorf("%s: %w", label, err)
	}
	var d decoder
	d.decode(n, v, label, enum)
	for _, e := range d.errs {
		e.Line, e.Column = 0, 0
	}
	return join(d.errs)
}

// parseSetting reads value as YAML only where it is in brackets, so that "#",
// ": " and "~" need no quotes.
func parseSetting(value string, s shape) (*Node, error) {
	text := strings.TrimSpace(value)
	// "[::1]:443" is an item, not a list.
	flow := strings.HasPrefix(text, "{") && s != listShape ||
		strings.HasPrefix(text, "[") && (strings.HasSuffix(text, "]") || !strings.Contains(text, "]"))
	switch {
	case flow && (s.collection() || s == anyShape):
		return Parse("", []byte(text))
	case s == listShape:
		n := &Node{kind: listKind}
		for _, item := range splitList(text) {
			n.items = append(n.items, stringNode(position{}, item))
		}
		return n, nil
	case s == mapShape:
		n := &Node{kind: mappingKind}
		for _, pair := range splitList(text) {
			key, item, ok := strings.Cut(pair, "=")
			if !ok || key == "" {
				return nil, errors.New("expected KEY=VALUE pairs, separated by commas")
			}
			n.entries = append(n.entries, entry{key: key, value: stringNode(position{}, item)})
		}
		return n, nil
	case s == anyShape:
		return plainNode(position{}, value), nil
	}
	return stringNode(position{}, value), nil
}
