package strictyaml

import (
	"errors"
	"testing"
)

func TestNodesKnowTheirPlace(t *testing.T) {
	n := parse(t, "z: &z {m: 1}\ntext: |\n  a\n\n  b\n# note\nq: \"x\n  y\"\né:\n  - x\n  - k: v\n<<: *z\na: *z\n")
	equal(t, "keys", n.Keys(), []string{"z", "text", "q", "é", "m", "a"})
	for want, err := range map[string]error{
		"f.yaml:1:1: x":  n.KeyErrorf("absent", "x"),
		"f.yaml:1:8: x":  n.KeyErrorf("m", "x"),
		"f.yaml:2:7: x":  n.Get("text").Errorf("x"),
		"f.yaml:9:1: x":  n.KeyErrorf("é", "%w", errors.New("x")),
		"f.yaml:10:5: x": n.Get("é").Items()[0].Errorf("x"),
		"f.yaml:11:5: x": n.Get("é").Items()[1].Errorf("x"),
		"f.yaml:13:4: x": n.Get("a").Errorf("x"),
	} {
		equal(t, "error", message(err), want)
	}
}

func TestANilNodeIsEmpty(t *testing.T) {
	var n *Node
	mapped, err := n.MapStrings(nil)
	if n.Get("a") != nil || n.Keys() != nil || n.Items() != nil || n.Value() != nil || mapped != nil || err != nil {
		t.Error("a nil node holds something")
	}
	equal(t, "error", message(n.KeyErrorf("a", "no %d", 1)), "no 1")
}

func substitute(t *testing.T, n *Node) *Node {
	t.Helper()
	values := object{"L": []string{"x", "y"}, "E": array{}, "N": 5, "B": true, "D": Deferred, "M": map[string]int{"k": 1}}
	mapped, err := n.MapStrings(func(_ *Node, s string) (any, error) {
		if v, ok := values[s]; ok {
			return v, nil
		}
		return s, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return mapped
}

func TestMapStringsReplacesValuesInACopy(t *testing.T) {
	n := parse(t, "N: N\nl: [a, L, E, [B], '1', 2]\nw: L\nm: M\n")
	mapped := substitute(t, n)
	equal(t, "copy", mapped.Value(), object{
		"N": 5, "l": array{"a", "x", "y", array{true}, "1", 2}, "w": array{"x", "y"}, "m": object{"k": 1},
	})
	equal(t, "original", n.Get("N").Value(), "N")
	equal(t, "position", message(mapped.Get("l").Items()[2].Errorf("x")), "f.yaml:2:8: x")
}

func TestMapStringsPlacesEveryError(t *testing.T) {
	_, err := parse(t, "a: x\nb: y\nc: z\n").MapStrings(func(at *Node, s string) (any, error) {
		switch s {
		case "x":
			return nil, errors.New("bare")
		case "y":
			return nil, at.Errorf("placed")
		}
		return struct{}{}, nil
	})
	equal(t, "errors", message(err), "f.yaml:1:4: bare\nf.yaml:2:4: placed\nf.yaml:3:4: a value of type struct {} cannot be used here")
}

func TestDeferredIsPresentAndKeepsTheDefault(t *testing.T) {
	got, want := defaults(), defaults()
	want.Ports, want.Steps = []int{5}, []step{{}}
	n := parse(t, "{mode: D, timeout: D, limits: D, extra: D, labels: {a: D}, logs: [D], ports: [D, N], steps: [{id: D}]}")
	equal(t, "error", substitute(t, n).Decode(&got), nil)
	equal(t, "config", got, want)
}
