package strictyaml

import (
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// builder turns the parser's tree into Nodes, and resolves aliases, merges and tags.
type builder struct {
	*source
	texts        map[*token.Token]string
	anchors      map[string]*Node // nil while the anchor's own value is being built
	nodes, bytes int
}

func newBuilder(src *source, texts map[*token.Token]string) *builder {
	return &builder{source: src, texts: texts, anchors: map[string]*Node{}}
}

func (b *builder) build(node ast.Node, depth int) (*Node, error) {
	tk := node.GetToken()
	pos := b.at(tk)
	switch node := node.(type) {
	case *ast.MappingNode:
		return b.mapping(node, depth+1)
	case *ast.SequenceNode:
		return b.list(node, depth+1)
	case *ast.MappingKeyNode:
		return b.build(node.Value, depth)
	case *ast.AnchorNode:
		name := b.texts[node.Name.GetToken()]
		b.anchors[name] = nil
		n, err := b.build(node.Value, depth)
		b.anchors[name] = n
		return n, err
	case *ast.AliasNode:
		return b.alias(pos, b.texts[node.Value.GetToken()], depth)
	case *ast.TagNode:
		return b.tagged(node, depth)
	case *ast.LiteralNode:
		return stringNode(pos, b.texts[node.Value.GetToken()]), nil
	case ast.ScalarNode:
		if tk.Indicator == token.QuotedScalarIndicator {
			return stringNode(pos, b.texts[tk]), nil
		}
		return plainNode(pos, b.texts[tk]), nil
	}
	return nil, pos.errorf("this is not valid YAML")
}

func (b *builder) list(node *ast.SequenceNode, depth int) (*Node, error) {
	n := &Node{pos: b.at(node.Start), kind: listKind}
	if depth > maxDepth {
		return nil, tooDeep(n.pos)
	}
	for _, value := range node.Values {
		item, err := b.build(value, depth)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	return n, nil
}

func (b *builder) alias(pos position, name string, depth int) (*Node, error) {
	target, known := b.anchors[name]
	switch {
	case !known:
		return nil, pos.errorf("unknown alias %s: define its anchor first, or put the value in quotes", quote(name))
	case target == nil:
		return nil, pos.errorf("alias %s is inside its own anchor", quote(name))
	}
	if err := b.charge(pos, target, depth); err != nil {
		return nil, err
	}
	n := *target
	n.pos = pos
	return &n, nil
}

// charge counts what an alias adds. The nodes are shared, but every later walk
// pays for each use.
func (b *builder) charge(alias position, n *Node, depth int) error {
	b.nodes++
	b.bytes += len(n.text)
	switch {
	case b.nodes > maxExpanded || b.bytes > maxExpandedText:
		return alias.errorf("aliases expand to more than %d values or %d MiB", maxExpanded, maxExpandedText>>20)
	case depth >= maxDepth && (n.kind == listKind || n.kind == mappingKind):
		return tooDeep(alias)
	}
	for _, item := range n.items {
		if err := b.charge(alias, item, depth+1); err != nil {
			return err
		}
	}
	for _, e := range n.entries {
		b.bytes += len(e.key)
		if err := b.charge(alias, e.value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// tagged accepts YAML's own tags where they fit the value.
func (b *builder) tagged(node *ast.TagNode, depth int) (*Node, error) {
	pos, tag := b.at(node.Start), b.texts[node.Start]
	fits, known := coreTags[tag]
	if !known {
		return nil, pos.errorf(`tag %s is not supported: put a value that starts with "!" in quotes`, quote(tag))
	}
	n, err := b.build(node.Value, depth)
	if err != nil {
		return nil, err
	}
	if n.kind == scalarKind || n.kind == nullKind {
		if tag == "!!str" {
			return stringNode(n.pos, n.text), nil
		}
		n = plainNode(n.pos, n.text)
	}
	if !fits(n) {
		return nil, pos.errorf("tag %s does not fit %s", tag, n.describe())
	}
	return n, nil
}

var coreTags = map[string]func(*Node) bool{
	"!!str":   holds[string],
	"!!int":   holds[int],
	"!!bool":  holds[bool],
	"!!float": func(n *Node) bool { return holds[float64](n) || holds[int](n) },
	"!!null":  func(n *Node) bool { return n.kind == nullKind },
	"!!seq":   func(n *Node) bool { return n.kind == listKind },
	"!!map":   func(n *Node) bool { return n.kind == mappingKind },
}

func holds[T any](n *Node) bool {
	_, ok := n.value.(T)
	return ok
}
