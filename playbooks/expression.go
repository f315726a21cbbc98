package playbooks

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"firebreak/internal/incident"
	"firebreak/internal/strictyaml"
)

const openMark, closeMark = "${{", "}}"

type condition struct {
	text    string
	program *vm.Program
}

// words lists what each fact can equal, so that a misspelling is an error and
// not a condition that is silently never true.
var words = map[string][]string{
	"verdict":   {"compromised", "suspicious", "injection", "inconclusive", "clean", "n/a"},
	"contained": {"proved", "unproved", "no", "n/a"},
	"steps":     {"done", "planned", "proved", "unproved", "failed", "skipped", "waiting", ""},
	"checks":    {"pass", "warn", "fail", "unknown", "n/a", ""},
}

func (p *Playbook) compileCondition(text string) (condition, error) {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, openMark); ok {
		text = strings.TrimSpace(strings.TrimSuffix(inner, closeMark))
	}
	program, err := p.compile(text, expr.AsBool())
	return condition{text, program}, err
}

// compile checks an expression against the steps that the playbook has so far.
func (p *Playbook) compile(source string, options ...expr.Option) (*vm.Program, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, oneLine(err)
	}
	facts := NewFacts(&incident.State{}, "", Inputs{}).values
	names := &nameChecker{steps: p.Steps, facts: slices.Sorted(maps.Keys(facts)), members: map[string][]string{
		"inputs":   slices.Sorted(maps.Keys(p.inputs)),
		"steps":    stepIDs(p.Steps),
		"checks":   stepIDs(slices.DeleteFunc(slices.Clone(p.Steps), func(s *Step) bool { return s.Kind != incident.Checks })),
		"findings": {"confirmed", "suspicious", "injection"},
	}}
	if ast.Walk(&tree.Node, names); names.err != nil {
		return nil, names.err
	}
	program, err := expr.Compile(source, append(options, expr.Env(facts))...)
	return program, oneLine(err)
}

type nameChecker struct {
	steps   []*Step
	facts   []string
	members map[string][]string
	err     error
}

func (c *nameChecker) expect(what, word string, valid []string) {
	switch {
	case c.err != nil || slices.Contains(valid, word):
	case len(valid) == 0:
		c.err = fmt.Errorf("unknown %s %q: there are none at this point", what, word)
	case slices.ContainsFunc(valid, func(v string) bool { return strings.HasPrefix(v, word+"-") }):
		c.err = fmt.Errorf(`unknown %s %q: write a name that has a hyphen in brackets, as in steps["aws-key"]`, what, word)
	default:
		c.err = errors.New(strictyaml.Unknown(what, word, valid))
	}
}

func (c *nameChecker) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		c.expect("name", n.Value, c.facts)
	case *ast.MemberNode:
		valid, known := c.members[factOf(n)]
		if key, ok := n.Property.(*ast.StringNode); ok && known {
			c.expect("name in "+factOf(n), key.Value, valid)
		} else if ok && factOf(n) == "answers" {
			c.expectTask(key.Value)
		}
	case *ast.BinaryNode:
		if slices.Contains([]string{"==", "!=", "in"}, n.Operator) {
			c.compare(n.Left, n.Right)
			c.compare(n.Right, n.Left)
		}
	}
}

// expectTask knows an asking step's own id. Other tasks are named as they come
// up, starting with a word of their step's kind.
func (c *nameChecker) expectTask(id string) {
	var valid []string
	first, _, _ := strings.Cut(id, "-")
	for _, s := range c.steps {
		if slices.Contains(strings.Split(s.Uses.Name, "-"), first) {
			return
		}
		switch s.Kind {
		case incident.Asks:
			valid = append(valid, s.ID)
		case incident.Checks:
			valid = append(valid, incident.WaiverTask(s.ID))
		case incident.Acts, incident.Observes:
		}
	}
	c.expect("name in answers", id, valid)
}

// choices returns what answers.ID can equal, where the playbook spells that out.
func (c *nameChecker) choices(fact ast.Node) (valid []string) {
	member, ok := fact.(*ast.MemberNode)
	if !ok || factOf(fact) != "answers" {
		return nil
	}
	for _, s := range c.steps {
		if key, ok := member.Property.(*ast.StringNode); ok && key.Value == s.ID && s.with.Get("choices") != nil {
			_ = s.with.Get("choices").Decode(&valid) // The step's own check reports a bad list.
		}
	}
	if len(valid) == 0 || strings.Contains(strings.Join(valid, " "), openMark) {
		return nil
	}
	return append(valid, "")
}

func (c *nameChecker) compare(fact, literal ast.Node) {
	valid, known := words[factOf(fact)]
	if choices := c.choices(fact); choices != nil {
		valid, known = choices, true
	}
	if _, whole := fact.(*ast.IdentifierNode); !known || (whole && c.members[factOf(fact)] != nil) {
		return
	}
	switch l := literal.(type) {
	case *ast.StringNode:
		c.expect("value of "+factOf(fact), l.Value, valid)
	case *ast.ArrayNode:
		for _, element := range l.Nodes {
			c.compare(fact, element)
		}
	}
}

// factOf returns "steps" for both steps and steps.kill.
func factOf(n ast.Node) string {
	if member, ok := n.(*ast.MemberNode); ok {
		n = member.Node
	}
	if name, ok := n.(*ast.IdentifierNode); ok {
		return name.Value
	}
	return ""
}

// onlyInputs reports whether an expression's value is known before the run.
func onlyInputs(source string) bool {
	tree, err := parser.Parse(source)
	return err == nil && ast.Find(tree.Node, func(n ast.Node) bool {
		name, ok := n.(*ast.IdentifierNode)
		return ok && name.Value != "inputs"
	}) == nil
}

// expand replaces each ${{ }} in text. One that is the whole text keeps its type.
func expand(text string, eval func(source string) (any, error)) (any, error) {
	var out strings.Builder
	for rest := text; ; {
		before, after, found := strings.Cut(rest, openMark)
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		source, tail, closed := strings.Cut(after, closeMark)
		if !closed {
			return nil, fmt.Errorf("%s has no %s", openMark, closeMark)
		}
		value, err := eval(strings.TrimSpace(source))
		if err != nil || text == openMark+source+closeMark {
			return value, err
		}
		out.WriteString(plain(value))
		rest = tail
	}
}

func plain(value any) string {
	switch v := value.(type) {
	case []string:
		return strings.Join(v, " ")
	case []int:
		return strings.Trim(fmt.Sprint(v), "[]")
	}
	return fmt.Sprint(value)
}

// oneLine drops the picture of the source that expr adds to its errors.
func oneLine(err error) error {
	if e, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(e.Message)
	}
	return err
}
