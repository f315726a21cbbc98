package strictyaml

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Deferred stands for a value that is not known yet. [Node.Decode] accepts it
// for any field or list item, counts it as present, and leaves the default.
var Deferred any = deferred{}

type deferred struct{}

// MapStrings returns a copy in which f's result replaces each string value, at
// the same position. Keys are left alone. A result is a plain value, as from
// [Node.Value], a slice or map of such, or [Deferred]. A list that replaces a
// list item is spliced in. All of f's errors are returned, each with a position.
func (n *Node) MapStrings(f func(at *Node, s string) (any, error)) (*Node, error) {
	if n == nil {
		return nil, nil
	}
	m := mapper{f: f}
	mapped := m.node(n)
	if len(m.errs) > 0 {
		return nil, join(m.errs)
	}
	return mapped, nil
}

type mapper struct {
	f    func(*Node, string) (any, error)
	errs []*Error
}

func (m *mapper) node(n *Node) *Node {
	if holds[string](n) {
		return m.replace(n)
	}
	out := *n
	out.items, out.entries = nil, nil
	for _, item := range n.items {
		if mapped := m.node(item); mapped.kind == listKind && item.kind != listKind {
			out.items = append(out.items, mapped.items...)
		} else {
			out.items = append(out.items, mapped)
		}
	}
	for _, e := range n.entries {
		e.value = m.node(e.value)
		out.entries = append(out.entries, e)
	}
	return &out
}

func (m *mapper) replace(n *Node) *Node {
	result, err := m.f(n, n.text)
	if err != nil {
		m.fail(n, err)
		return n
	}
	return m.fromValue(n, result, 0)
}

// fail records err, at n unless it has a position of its own.
func (m *mapper) fail(n *Node, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			m.fail(n, err)
		}
		return
	}
	var placed *Error
	if !errors.As(err, &placed) {
		placed = n.pos.errorf("%w", err)
	}
	m.errs = append(m.errs, placed)
}

func (m *mapper) fromValue(at *Node, value any, depth int) *Node {
	n := &Node{pos: at.pos}
	switch value := value.(type) {
	case nil:
		return n
	case deferred:
		n.kind = deferredKind
		return n
	case fmt.Stringer:
		return stringNode(at.pos, value.String())
	}
	switch v := reflect.ValueOf(value); {
	case depth > maxDepth:
		m.fail(at, tooDeep(at.pos))
	case v.Kind() == reflect.String:
		return stringNode(at.pos, v.String())
	case v.Kind() == reflect.Bool, v.CanInt(), v.CanUint(), v.CanFloat():
		return plainNode(at.pos, fmt.Sprint(value))
	case v.Kind() == reflect.Slice:
		n.kind = listKind
		for _, item := range v.Seq2() {
			n.items = append(n.items, m.fromValue(at, item.Interface(), depth+1))
		}
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		n.kind = mappingKind
		values := map[string]any{}
		for key, item := range v.Seq2() {
			values[key.String()] = item.Interface()
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			n.entries = append(n.entries, entry{key, at.pos, m.fromValue(at, values[key], depth+1)})
		}
	default:
		m.fail(at, fmt.Errorf("a value of type %T cannot be used here", value))
	}
	return n
}
