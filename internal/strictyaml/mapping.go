package strictyaml

import "github.com/goccy/go-yaml/ast"

func (b *builder) mapping(node *ast.MappingNode, depth int) (*Node, error) {
	n := &Node{pos: b.at(node.Start), kind: mappingKind}
	if depth > maxDepth {
		return nil, tooDeep(n.pos)
	}
	var written []entry
	merge := -1
	lines := map[string]int{}
	for i, pair := range node.Values {
		e, err := b.entry(pair, depth)
		if err != nil {
			return nil, err
		}
		if first, ok := lines[e.key]; ok {
			return nil, e.pos.errorf("duplicate key %s: it is first set on line %d", quote(e.key), first)
		}
		lines[e.key] = e.pos.line
		if pair.Key.IsMergeKey() {
			merge = i
		}
		if i == 0 && !node.IsFlowStyle {
			n.pos = e.pos
		}
		written = append(written, e)
	}
	for i, e := range written {
		if i != merge {
			n.entries = append(n.entries, e)
			continue
		}
		merged, err := mergedEntries(e.value, lines)
		if err != nil {
			return nil, err
		}
		n.entries = append(n.entries, merged...)
	}
	if len(n.entries) > maxKeys {
		return nil, tooManyKeys(n.pos)
	}
	return n, nil
}

func (b *builder) entry(pair *ast.MappingValueNode, depth int) (entry, error) {
	key, err := b.build(pair.Key, depth)
	if err != nil {
		return entry{}, err
	}
	if key.kind == listKind || key.kind == mappingKind {
		return entry{}, key.pos.errorf("a key must be a name, not %s", key.describe())
	}
	// The parser takes a key that lacks its colon for the value of an empty key above.
	start, next := b.at(pair.Key.GetToken()), b.at(pair.Value.GetToken())
	if !pair.IsFlowStyle && pair.Value.Type() != ast.SequenceType && next.line > start.line && next.column == start.column {
		return entry{}, next.errorf(unexpectedText)
	}
	value, err := b.build(pair.Value, depth)
	if err != nil {
		return entry{}, err
	}
	return entry{key: key.text, pos: key.pos, value: value}, nil
}

// mergedEntries returns what "<<" adds to a mapping that has the taken keys.
// The mapping's own keys win, and then the earlier source.
func mergedEntries(from *Node, taken map[string]int) ([]entry, error) {
	sources := []*Node{from}
	if from.kind == listKind {
		sources = from.items
	}
	var merged []entry
	for _, source := range sources {
		if source.kind != mappingKind {
			return nil, source.pos.errorf(`"<<" merges a mapping or a list of mappings, not %s`, source.describe())
		}
		for _, e := range source.entries {
			if _, ok := taken[e.key]; !ok {
				taken[e.key] = e.pos.line
				merged = append(merged, e)
			}
		}
	}
	return merged, nil
}
