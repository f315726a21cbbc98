package custom

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// codeRunners take code as an argument, or hand their arguments to a shell.
var (
	codeRunners = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "csh", "tcsh", "pwsh", "powershell", "cmd",
		"python", "perl", "ruby", "node", "php", "lua", "su", "runuser", "flock", "script"}
	alwaysCode = []string{"ssh", "eval", "watch", "awk", "gawk", "mawk"}
)

// CheckTemplates keeps ${{ }} out of whatever would be run as code: an input
// may hold the text of an alert, and an answer is anybody's typing.
func (*command) CheckTemplates(with map[string]any) (string, error) {
	for _, key := range []string{"run", "prove", "undo"} {
		list, ok := with[key].([]any)
		if !ok {
			list = []any{with[key]}
		}
		args := make([]string, len(list))
		for i, arg := range list {
			args[i] = fmt.Sprint(arg)
		}
		for i, arg := range args {
			if strings.Contains(arg, "${{") && isCode(args, i) {
				return key, fmt.Errorf(`argument %d would be run as code, so it cannot hold ${{ }}: `+
					`pass the value after the script, as in [sh, -c, 'echo "$1"', sh, "${{ inputs.name }}"]`, i+1)
			}
		}
	}
	return "", nil
}

// isCode reports whether an argument names the program, or is a script for one before it.
func isCode(args []string, at int) bool {
	for i, arg := range args[:at] {
		name := strings.TrimRight(strings.TrimSuffix(path.Base(arg), ".exe"), ".0123456789")
		if slices.Contains(alwaysCode, name) {
			return true
		}
		if !slices.Contains(codeRunners, name) {
			continue
		}
		// Data starts only after the script: the first operand, or what follows -c.
		between := args[i+1 : at]
		for n, a := range slices.Backward(between) {
			if takesCode(a) {
				between = between[n+1:]
				break
			}
		}
		if !slices.ContainsFunc(between, func(a string) bool { return !strings.HasPrefix(a, "-") }) {
			return true
		}
	}
	return at == 0
}

func takesCode(option string) bool {
	short := strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--")
	return slices.Contains([]string{"--eval", "--command", "-command", "/c"}, strings.ToLower(option)) ||
		(short && strings.ContainsAny(option[len(option)-1:], "cerE"))
}
