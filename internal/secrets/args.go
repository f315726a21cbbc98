package secrets

import (
	"slices"
	"strings"
)

// FromArgs finds the secrets in a command line, and in the commands that its
// arguments hold, as that of sh -c does.
func FromArgs(argv []string, source string) []Found {
	found := fromArgs(argv, source, 3)
	seen := map[string]bool{}
	for i := range found {
		if found[i].Name == "" {
			found[i].Name = "argument"
		}
	}
	// Several rules can see one argument, and the first has the best name for it.
	return slices.DeleteFunc(found, func(f Found) bool {
		again := seen[f.Value]
		seen[f.Value] = true
		for _, part := range f.More {
			seen[part] = true
		}
		return again
	})
}

func fromArgs(argv []string, source string, depth int) []Found {
	var items []item
	var inner []Found
	var rest []string
	for i := 0; i < len(argv); i++ {
		arg := argv[i]
		name, value, assigns := strings.Cut(arg, "=")
		next := ""
		if i+1 < len(argv) {
			next = argv[i+1]
		}
		isFlag := strings.HasPrefix(arg, "-") && only(arg, isDotted)
		switch {
		case assigns && only(name, isDotted) && name != "--user" && (i == 0 || !isScriptFlag(argv[i-1]) || !strings.Contains(value, " ")):
			items = append(items, item{name, value, source})
		case (isFlag || strings.HasPrefix(arg, "aws_")) && next != "" && next[0] != '-' && (judge(arg) != none || isAccessKeyID(next)):
			items = append(items, item{arg, next, source})
			i++
		case depth > 0 && strings.ContainsAny(arg, " \t\n") && (i == 0 || isScriptFlag(argv[i-1])):
			if i == 0 || slices.ContainsFunc(argv[max(0, i-6):i], isShell) {
				inner = append(inner, fromArgs(shellWords(arg), source, depth-1)...)
			} else { // code in some other language
				inner = append(inner, fromText(arg, source)...)
			}
			rest = append(rest, "\n")
		case strings.Contains(arg, " ") && !strings.ContainsAny(arg, `"'`):
			rest = append(rest, `"`+arg+`"`)
		default:
			rest = append(rest, arg)
		}
	}
	return slices.Concat(fromItems(items), inner, fromText(strings.Join(rest, " "), source))
}

func isShell(arg string) bool {
	return set(" sh bash dash ash zsh ksh su runuser ").has(arg[strings.LastIndexByte(arg, '/')+1:])
}

// isScriptFlag reports whether the next argument is a program, as after -c or -lc.
func isScriptFlag(arg string) bool {
	return len(arg) <= 5 && strings.HasPrefix(arg, "-") && only(arg[1:], isLower) && strings.HasSuffix(arg, "c")
}

func fromText(text, source string) []Found {
	var found []Found
	for _, h := range scan(text) {
		found = append(found, h.found(text, "", source))
	}
	return found
}

// shellWords splits a script as a shell would, and expands nothing.
func shellWords(script string) []string {
	var out []string
	var word []byte
	var quote byte
	flush := func() {
		if len(word) > 0 {
			out, word = append(out, string(word)), word[:0]
		}
	}
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && i+1 < len(script) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", script[i+1]) >= 0):
			if i++; script[i] != '\n' {
				word = append(word, script[i])
			}
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case isQuote(c):
			quote = c
		case isBlank(c):
			flush()
		case strings.IndexByte(";|&\n", c) >= 0:
			flush()
			out = append(out, "-;") // ends the command, and is no flag's value
		default:
			word = append(word, c)
		}
	}
	flush()
	return out
}
