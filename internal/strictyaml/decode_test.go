package strictyaml

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"
)

type mode string

type step struct {
	ID    string   `yaml:"id" required:"true"`
	Needs []string `yaml:"needs"`
	With  *Node    `yaml:"with"`
}

type limits struct {
	Max  int   `yaml:"max" help:"Most targets."`
	Port uint8 `yaml:"port"`
}

type config struct {
	Name     string            `yaml:"name"`
	Mode     mode              `yaml:"mode" enum:"workload,host"`
	Dry      bool              `yaml:"dry-run"`
	Timeout  time.Duration     `yaml:"timeout"`
	Peer     netip.Addr        `yaml:"peer"`
	Logs     []string          `yaml:"logs"`
	Ports    []int             `yaml:"ports"`
	Labels   map[string]string `yaml:"labels"`
	Limits   limits            `yaml:"limits"`
	Extra    *limits           `yaml:"extra"`
	Hosts    map[string]limits `yaml:"hosts"`
	Steps    []step            `yaml:"steps"`
	Untagged string
}

func defaults() config {
	return config{
		Name: "case", Mode: "workload", Timeout: time.Minute, Logs: []string{"a", "b"},
		Labels: map[string]string{"team": "ir"}, Limits: limits{Max: 10},
	}
}

var acceptedConfigs = map[string]func(*config){
	"{}":                                     func(*config) {},
	"name: ~\nlogs:\nlimits:\nextra:\nmode:": func(*config) {},
	"name: 1.10":                             func(c *config) { c.Name = "1.10" },
	"name: 007":                              func(c *config) { c.Name = "007" },
	"name: True":                             func(c *config) { c.Name = "True" },
	"name: ''":                               func(c *config) { c.Name = "" },
	"mode: host":                             func(c *config) { c.Mode = "host" },
	"dry-run: On":                            func(c *config) { c.Dry = true },
	"dry-run: 'true'":                        func(c *config) { c.Dry = true },
	"timeout: 1h30m":                         func(c *config) { c.Timeout = 90 * time.Minute },
	"timeout: 0":                             func(c *config) { c.Timeout = 0 },
	"peer: 192.0.2.1":                        func(c *config) { c.Peer = netip.MustParseAddr("192.0.2.1") },
	"logs: x":                                func(c *config) { c.Logs = []string{"x"} },
	"logs: []":                               func(c *config) { c.Logs = []string{} },
	"ports: [010, '5', 0x10, -1]":            func(c *config) { c.Ports = []int{10, 5, 16, -1} },
	"labels: {v: 1.0}":                       func(c *config) { c.Labels["v"] = "1.0" },
	"limits: {port: 255}":                    func(c *config) { c.Limits.Port = 255 },
	"extra: {max: 1}":                        func(c *config) { c.Extra = &limits{Max: 1} },
	"hosts: {a: {max: 1}, b: ~}":             func(c *config) { c.Hosts = map[string]limits{"a": {Max: 1}, "b": {}} },
	"steps: [{id: a, needs: b}]":             func(c *config) { c.Steps = []step{{ID: "a", Needs: []string{"b"}}} },
}

var rejectedConfigs = map[string]string{
	"[1]":                        `1:1: expected a mapping, got a list`,
	"name: [a]":                  `1:7: name: expected a string, got a list`,
	"mode: hots":                 `1:7: mode: unknown value "hots": did you mean "host"?`,
	"dry_run: true":              `1:1: unknown key "dry_run": did you mean "dry-run"?`,
	"dry-run: 1":                 `1:10: dry-run: expected true or false, got "1"`,
	"timeout: 30":                `1:10: timeout: "30" has no unit: add a unit, as in 30s, 5m or 2h`,
	"timeout: -1s":               `1:10: timeout: expected a duration that is not negative, got "-1s"`,
	"timeout: 2d":                `1:10: timeout: expected a duration such as 30s, 5m or 2h, got "2d"`,
	"ports: [1.5]":               `1:9: ports: expected a whole number, got "1.5"`,
	"logs: {a: b}":               `1:7: logs: expected a list, got a mapping`,
	"logs: [a, ~]":               `1:11: logs: item 2 has no value`,
	"labels: x":                  `1:9: labels: expected a mapping, got "x"`,
	"labels: {a: [b]}":           `1:13: a: expected a string, got a list`,
	"limits: {port: -1}":         `1:16: port: expected a number from 0 to 255, got "-1"`,
	"limits: {untagged: 1}":      `1:10: unknown key "untagged": the nearest is "max" (valid: max, port)`,
	"steps: x":                   `1:8: steps: expected a list, got "x"`,
	"steps:\n- needs: a":         `2:3: steps: missing required key "id"`,
	"steps:\n- id:":              `2:3: steps: required key "id" has no value`,
	"steps:\n- di: a":            `2:3: unknown key "di": did you mean "id"?`,
	"steps:\n- &s {ID: a}\n- *s": `2:7: unknown key "ID": did you mean "id"?`,
}

func TestDecodeFillsOnlyWhatIsWritten(t *testing.T) {
	for text, change := range acceptedConfigs {
		got, want := defaults(), defaults()
		change(&want)
		equal(t, text, message(parse(t, text).Decode(&got)), "")
		equal(t, text, got, want)
	}
}

func TestDecodeSaysWhatIsWrongAndWhere(t *testing.T) {
	for text, want := range rejectedConfigs {
		equal(t, text, message(parse(t, text).Decode(new(config))), "f.yaml:"+want)
	}
}

func TestDecodeReportsEveryErrorInLineOrder(t *testing.T) {
	err := parse(t, "steps:\n  - nedes: a\nlimits: {port: 256}\nnamr: x\n").Decode(new(config))
	equal(t, "errors", strings.Split(message(err), "\n"), []string{
		`f.yaml:2:5: unknown key "nedes": did you mean "needs"?`,
		`f.yaml:2:5: steps: missing required key "id"`,
		`f.yaml:3:16: port: expected a number from 0 to 255, got "256"`,
		`f.yaml:4:1: unknown key "namr": did you mean "name"?`,
	})
	first, _ := errors.AsType[*Error](err)
	equal(t, "first", first, &Error{"f.yaml", 2, 5, `unknown key "nedes": did you mean "needs"?`})
}

func TestDecodeLeavesSharedDefaultsAlone(t *testing.T) {
	shared := defaults()
	shared.Extra = &limits{Max: 1, Port: 2}
	c := shared
	equal(t, "error", parse(t, "labels: {team: x}\nlogs: [y]\nextra: {max: 3}").Decode(&c), nil)
	equal(t, "copy", *c.Extra, limits{Max: 3, Port: 2})
	equal(t, "original", array{shared.Labels["team"], shared.Logs[0], shared.Extra.Max}, array{"ir", "a", 1})
}

func TestAStructThatIsLeftOutKeepsItsRequiredKeys(t *testing.T) {
	var c struct {
		Always   step  `yaml:"always"`
		Optional *step `yaml:"optional"`
	}
	equal(t, "nil node", message((*Node)(nil).Decode(&c)), `always: missing required key "id"`)
	equal(t, "empty file", message(parse(t, "").Decode(&c)), `f.yaml:1:1: always: missing required key "id"`)
}

func TestANodeFieldStaysRaw(t *testing.T) {
	var s step
	equal(t, "error", parse(t, "id: a\nwith:\n  mxa: 1\n").Decode(&s), nil)
	equal(t, "later", message(s.With.Decode(new(limits))), `f.yaml:3:3: unknown key "mxa": did you mean "max"?`)
}

func TestDecodeNeedsAPointer(t *testing.T) {
	equal(t, "error", message(parse(t, "").Decode(limits{})), "cannot decode into strictyaml.limits: need a pointer that is not nil")
}

func TestErrorsShowNoPartOfALongValue(t *testing.T) {
	secret := strings.Repeat("hush", 11)
	for _, form := range []string{
		"mode: S", "dry-run: S", "timeout: S", "peer: S", "peer: 1.S", "ports: S", "limits: S", "S: 1", "S",
		"labels: {S: []}", "S: 1\nS: 2", "a: *S", "a: !S x", "a: !!int S", "a: 'S", "a: S: b", "<<: S", "a: |S",
	} {
		n, err := Parse("f.yaml", []byte(strings.ReplaceAll(form, "S", secret)))
		if err == nil {
			err = n.Decode(new(config))
		}
		if err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v", form, err)
		}
	}
}
