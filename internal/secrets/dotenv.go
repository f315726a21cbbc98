package secrets

import (
	"fmt"
	"strings"

	"firebreak/internal/textfile"
)

// ParseDotenv returns a .env file's NAME=VALUE items in order, as python-dotenv
// reads them, but with ${NAME} left as it is and a repeated name kept each time.
// With an error it still returns the items that it understood.
func ParseDotenv(data []byte) ([]string, error) {
	bindings, _, bad := parseDotenv(string(textfile.Decode(data)))
	env := make([]string, 0, len(bindings))
	for _, b := range bindings {
		env = append(env, b.name+"="+b.value)
	}
	return env, badLines(bad, "NAME=VALUE")
}

// binding is a name and its value on a line of a file.
type binding struct {
	name, value string
	line        int
}

// parseDotenv also returns the comments and the lines that it could not read,
// since a key that was commented out can still be stolen.
func parseDotenv(text string) (bindings, rest []binding, bad []int) {
	for line := 1; text != ""; {
		name, value, end, ok := dotenvBinding(text)
		if !ok {
			end = 0
		}
		stop := skip(text, end, func(c byte) bool { return c != '\n' })
		tail := strings.TrimSpace(text[end:stop])
		comment := tail == "" || tail[0] == '#'
		switch {
		case ok && comment:
			bindings = append(bindings, binding{name, value, line})
		case !comment:
			// Only this line is lost, even if its quote ran on into others.
			stop = skip(text, 0, func(c byte) bool { return c != '\n' })
			if tail = text[:stop]; !only(strings.TrimSpace(strings.TrimPrefix(tail, "export ")), isDotted) {
				bad = append(bad, line)
			}
		}
		if tail != "" {
			rest = append(rest, binding{value: tail, line: line})
		}
		line += strings.Count(text[:stop], "\n") + 1
		text = text[min(len(text), stop+1):]
	}
	return bindings, rest, bad
}

// dotenvBinding reads the binding at the start of s, up to the end of its value.
func dotenvBinding(s string) (name, value string, end int, ok bool) {
	i := skip(s, 0, isBlank)
	if strings.HasPrefix(s[i:], "export") && isBlank(at(s, i+len("export"))) {
		i = skip(s, i+len("export"), isBlank)
	}
	end = skip(s, i, func(c byte) bool { return c > ' ' && c != '=' && c != '#' })
	name = strings.Trim(s[i:end], "'")
	if i = skip(s, end, isBlank); name == "" || at(s, i) != '=' {
		return "", "", 0, false
	}
	i = skip(s, i+1, isBlank)
	if isQuote(at(s, i)) {
		value, end, ok = unquote(s, i)
		return name, value, end, ok
	}
	for end = i; end < len(s) && s[end] != '\n' && (s[end] != '#' || !isBlank(s[end-1])); {
		end++
	}
	return name, strings.TrimSpace(s[i:end]), end, true
}

// unquote reads the quoted string that starts at i, which may span lines.
func unquote(s string, i int) (value string, end int, ok bool) {
	escapes, meanings := `\'`, `\'`
	if s[i] == '"' {
		escapes, meanings = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	}
	var out []byte
	for n := i + 1; n < len(s); n++ {
		c := s[n]
		if c == s[i] {
			return string(out), n + 1, true
		}
		if k := strings.IndexByte(escapes, at(s, n+1)); c == '\\' && k >= 0 {
			c = meanings[k]
			n++
		}
		out = append(out, c)
	}
	return "", 0, false
}

// badLines names lines by number alone, as their text may be a secret.
func badLines(lines []int, want string) error {
	switch len(lines) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("line %d: expected %s", lines[0], want)
	}
	return fmt.Errorf("line %d and %d more: expected %s", lines[0], len(lines)-1, want)
}
