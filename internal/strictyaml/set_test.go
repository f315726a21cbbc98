package strictyaml

import (
	"testing"
	"time"
)

func TestSetTypesByTheField(t *testing.T) {
	for _, c := range []struct {
		key, value string
		change     func(*config)
	}{
		{"name", "[a: b] # ~", func(c *config) { c.Name = "[a: b] # ~" }},
		{"name", "", func(c *config) { c.Name = "" }},
		{"dry-run", "yes", func(c *config) { c.Dry = true }},
		{"timeout", "5s", func(c *config) { c.Timeout = 5 * time.Second }},
		{"limits.max", "3", func(c *config) { c.Limits.Max = 3 }},
		{"extra.max", "3", func(c *config) { c.Extra = &limits{Max: 3} }},
		{"logs", "*.log, y", func(c *config) { c.Logs = []string{"*.log", "y"} }},
		{"logs", `["x,y", 1.10]`, func(c *config) { c.Logs = []string{"x,y", "1.10"} }},
		{"logs", "[::1]:443", func(c *config) { c.Logs = []string{"[::1]:443"} }},
		{"logs", "", func(c *config) { c.Logs = []string{} }},
		{"ports", "1,2", func(c *config) { c.Ports = []int{1, 2} }},
		{"labels.k8s.io/app", "x", func(c *config) { c.Labels["k8s.io/app"] = "x" }},
		{"labels", "a=1,b=2", func(c *config) { c.Labels["a"], c.Labels["b"] = "1", "2" }},
		{"labels", "{a: 1}", func(c *config) { c.Labels["a"] = "1" }},
		{"hosts.a.max", "1", func(c *config) { c.Hosts = map[string]limits{"a": {Max: 1}} }},
	} {
		got, want := defaults(), defaults()
		c.change(&want)
		equal(t, c.key, message(Set(&got, c.key, c.value)), "")
		equal(t, c.key, got, want)
	}
}

func TestAFailedSetChangesNothing(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"limits.mxa", "1", `unknown key "limits.mxa": did you mean "limits.max"?`},
		{"limts.max", "1", `unknown key "limts.max": did you mean "limits.max"?`},
		{"hosts.a.mxa", "1", `unknown key "hosts.a.mxa": did you mean "hosts.a.max"?`},
		{"name.first.last", "1", `unknown key "name.first.last": the nearest is "name" (valid: name)`},
		{"limits", "1", "limits is a section: set one of limits.max, limits.port"},
		{"extra.max", "", `extra.max: expected a whole number, got ""`},
		{"mode", "Host", `mode: unknown value "Host": did you mean "host"?`},
		{"ports", "[1, x]", `ports: expected a whole number, got "x"`},
		{"logs", "[a, b", "logs: sequence end token ']' not found"},
		{"labels", "a=1,b", "labels: expected KEY=VALUE pairs, separated by commas"},
		{"labels", "{a: 1, b: []}", "b: expected a string, got a list"},
		{"labels.", "x", "labels.: a name must follow the dot"},
	} {
		got := defaults()
		equal(t, c.key, message(Set(&got, c.key, c.value)), c.want)
		equal(t, c.key, got, defaults())
	}
}

func TestFieldsListsLeavesInOrder(t *testing.T) {
	equal(t, "config", Fields(defaults()), []Field{
		{Key: "name", Type: "string", Default: "case"},
		{Key: "mode", Type: "string", Default: "workload", Enum: []string{"workload", "host"}},
		{Key: "dry-run", Type: "bool", Default: "false"},
		{Key: "timeout", Type: "duration", Default: "1m"},
		{Key: "peer", Type: "string"},
		{Key: "logs", Type: "list of string", Default: "a,b"},
		{Key: "ports", Type: "list of int"},
		{Key: "labels", Type: "map of string", Default: "team=ir"},
		{Key: "limits.max", Type: "int", Default: "10", Help: "Most targets."},
		{Key: "limits.port", Type: "int", Default: "0"},
		{Key: "extra.max", Type: "int", Default: "0", Help: "Most targets."},
		{Key: "extra.port", Type: "int", Default: "0"},
		{Key: "hosts", Type: "map of mapping"},
		{Key: "steps", Type: "list of mapping"},
	})
	equal(t, "step", Fields(&step{}), []Field{
		{Key: "id", Type: "string", Required: true}, {Key: "needs", Type: "list of string"}, {Key: "with", Type: "any"},
	})
}
