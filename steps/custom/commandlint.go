package custom

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// interpreters take a script, and what follows it is data.
	interpreters = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "csh", "tcsh", "python", "pypy", "lua", "flock"}
	// optionReaders go on reading options after an inline script, so a value could pass for another.
	optionReaders = []string{"perl", "ruby", "node", "nodejs", "php", "bun"}
	// alwaysCode may make code of any argument.
	alwaysCode = []string{"ssh", "eval", "watch", "awk", "gawk", "mawk", "pwsh", "powershell", "cmd", "su", "script"}
	// launchers run the program that their first operand names.
	launchers = []string{"sudo", "doas", "runuser", "env", "nohup", "nice", "timeout", "setsid", "xargs", "busybox", "systemd-run", "nsenter"}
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
					`pass the value after the script, as in [sh, -c, 'echo "$1"', sh, "${{ inputs.name }}"] or [perl, -e, CODE, --, VALUE]`, i+1)
			}
		}
	}
	return "", nil
}

// isCode reports whether an argument names a program, or is a script for one before it.
// It goes by well-known names, so it catches slips and is no sandbox.
func isCode(args []string, at int) bool {
	inShell := false
	for i, arg := range args[:at] {
		if inShell && i >= 2 && takesCode(args[i-2]) {
			continue // It is only the script's $0.
		}
		name := path.Base(strings.ToLower(strings.ReplaceAll(arg, `\`, "/")))
		name = strings.TrimRight(strings.TrimSuffix(name, ".exe"), ".0123456789")
		inShell = inShell || (slices.Contains(interpreters, name) && strings.HasSuffix(name, "sh"))
		between := args[i+1 : at]
		switch reader := slices.Contains(optionReaders, name); {
		case slices.Contains(alwaysCode, name),
			slices.Contains(launchers, name) && namesProgram(between, args[at]),
			(reader || slices.Contains(interpreters, name)) && isScript(between, reader):
			return true
		}
	}
	return at == 0
}

// isScript reports whether data has yet to start: that is after the first operand, or what follows -c.
func isScript(between []string, readsOn bool) bool {
	operands := 1
	for n, a := range slices.Backward(between) {
		if takesCode(a) {
			if between = between[n+1:]; readsOn && !slices.Contains(between, "--") {
				operands = 2
			}
			break
		}
	}
	return len(slices.DeleteFunc(slices.Clone(between), isOption)) < operands
}

// namesProgram reports whether a launcher would take arg for its program.
func namesProgram(between []string, arg string) bool {
	isUser := false
	for _, a := range between {
		if !isUser && !isOption(a) && !setting.MatchString(a) {
			return false
		}
		isUser = a == "-u" || a == "-g"
	}
	return !isUser && !setting.MatchString(arg)
}

// setting is a launcher's own operand: NAME=VALUE, or a number such as a timeout.
var setting = regexp.MustCompile(`^(\w+=|[0-9.]+[smhd]?$)`)

func isOption(arg string) bool { return strings.HasPrefix(arg, "-") }

func takesCode(option string) bool {
	short := strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--")
	return slices.Contains([]string{"--eval", "--command", "--print"}, strings.ToLower(option)) ||
		(short && strings.ContainsAny(option[len(option)-1:], "cerEp"))
}
