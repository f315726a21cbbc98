package custom

import (
	"strings"
	"testing"
	"time"
)

func TestTemplatesStayOutOfCode(t *testing.T) {
	// X stands for a template.
	for refused, lines := range map[bool][]string{
		true: {"X", "sh -c X", "/bin/bash -o pipefail -ec echo-X", "python3.13 -c X", "python3 X", "sudo sh -c X", "ssh host rm X",
			"perl -e one -e X", "perl -e print X", "node -p X", "PowerShell.exe -Command echo X", "cmd /c echo X", "su bob --command=X",
			"sh -c code sh sh -c X", "sudo X", "sudo -u bob X", "env A=1 X", "timeout 5s X"},
		false: {"systemctl stop X", "sh -c code sh X", "sh script.sh X", "python3 tool.py X", "perl -e print -- X", "node tool.js X",
			"sudo -n kill X", "sudo -u X id", "env A=X tool", "timeout 5 tool X"},
	} {
		for _, line := range lines {
			var args []any
			for arg := range strings.FieldsSeq(line) {
				args = append(args, strings.ReplaceAll(arg, "X", "${{ inputs.x }}"))
			}
			for _, key := range []string{"run", "prove", "undo"} {
				if at, err := (&command{}).CheckTemplates(map[string]any{key: args}); (at == key) != refused {
					t.Errorf("%s: %s: %v", key, line, err)
				}
			}
		}
	}
}

func TestValidate(t *testing.T) {
	for want, c := range map[string]command{
		"needs a program": {Timeout: time.Second},
		"no shell splits": {Run: []string{"true"}, Revert: []string{"systemctl start worker"}, Timeout: time.Second},
		"at most 25m":     {Run: []string{"true"}, Timeout: time.Hour},
	} {
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
