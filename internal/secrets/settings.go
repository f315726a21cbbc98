package secrets

import (
	"encoding/base64"
	"slices"
	"strings"
)

// setting splits a line of INI, TOML or YAML into its name and value.
func setting(line string) (name, value string, ok bool) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "- ")
	if i := strings.Index(line, "/:_"); i >= 0 && strings.HasPrefix(line, "//") { // .npmrc
		line = line[i+2:]
	}
	i := strings.IndexAny(line, "=:")
	if i < 0 || strings.HasPrefix(line[i:], "://") {
		return "", "", false
	}
	name, value = strings.Trim(line[:i], " \t\"'"), strings.TrimSpace(line[i+1:])
	if isQuote(at(value, 0)) {
		if inner, _, closed := unquote(value, 0); closed {
			return name, inner, only(name, isDotted)
		}
	}
	for _, comment := range []string{" #", "\t#", " ;", "\t;"} {
		value, _, _ = strings.Cut(value, comment)
	}
	if value = strings.TrimSpace(value); set(" | |- > >- {} [] ").has(value) {
		value = ""
	}
	return name, value, only(name, isDotted)
}

// settings reads a file of no particular format, a line at a time.
func (f file) settings() []Found {
	var lines []binding
	for n, line := range strings.Split(f.text, "\n") {
		lines = append(lines, binding{value: line, line: n + 1})
	}
	return f.withKeys(f.leftovers(lines))
}

// awsProfiles reads the AWS credentials and config files. Keys pair up within a
// profile, and take its name.
func (f file) awsProfiles() ([]Found, error) {
	var found []Found
	var section, rest []binding
	var bad []int
	profile := f.base
	flush := func() {
		for _, s := range fromItems(f.items(section)) {
			s.Name = profile
			found = append(found, s)
		}
		section = nil
	}
	for n, line := range strings.Split(f.text, "\n") {
		line = strings.TrimSpace(line)
		name, value, ok := setting(strings.TrimPrefix(line, "export "))
		header, _, closed := strings.Cut(line, "]")
		switch {
		case line == "":
		case line[0] == '[':
			flush()
			if profile = f.base; closed {
				profile = strings.Trim(strings.TrimPrefix(strings.TrimSpace(header[1:]), "profile "), " \t\"'")
			} else {
				bad = append(bad, n+1)
			}
		case ok:
			section = append(section, binding{strings.ToLower(name), value, n + 1})
		default:
			rest = append(rest, binding{value: line, line: n + 1})
			if line[0] != '#' && line[0] != ';' {
				bad = append(bad, n+1)
			}
		}
	}
	flush()
	return append(found, f.leftovers(rest)...), badLines(bad, "[profile] or name = value")
}

// kubeconfig reads the users of a kubeconfig in the block style that kubectl
// writes. Other styles are left to the shapes.
func (f file) kubeconfig() []Found {
	var found, user []Found
	name, variable, indent, inUsers := "", "", -1, false
	flush := func() {
		for _, s := range user {
			if name != "" {
				s.Name = name
			}
			found = append(found, s)
		}
		name, user = "", nil
	}
	for n, line := range strings.Split(f.text, "\n") {
		key, value, ok := setting(line)
		depth := skip(line, 0, isBlank)
		switch {
		case ok && depth == 0 && line[0] != '-':
			flush()
			inUsers, indent = key == "users", -1
		case inUsers && at(line, depth) == '-' && (indent < 0 || depth == indent):
			flush()
			indent = depth
		}
		switch {
		case !ok || !inUsers:
			user = append(user, f.sweep(line, n+1)...)
		case key == "name" && skip(line, 0, func(c byte) bool { return isBlank(c) || c == '-' }) == indent+2:
			name = value
		case key == "name":
			variable = value // of a credential plugin
		case key == "value":
			user = append(user, item{variable, value, f.source(n + 1)}.secrets()...)
		default:
			user = append(user, kubeSecret(item{key, value, f.source(n + 1)})...)
		}
	}
	flush()
	return found
}

// kubeSecret judges a field of a kubeconfig's user.
func kubeSecret(it item) []Found {
	if it.name == "client-key-data" && !harmless(it.value) {
		key := Found{Name: it.name, Kind: PrivateKey, Source: it.source, Value: it.value}
		if plain, err := base64.StdEncoding.DecodeString(it.value); err == nil && strings.HasPrefix(string(plain), pemBegin) {
			key.More = []string{strings.TrimSpace(string(plain))}
		}
		return []Found{key}
	}
	found := it.secrets()
	for i := range found {
		if found[i].Kind == Generic && slices.Contains([]string{"token", "id-token"}, it.name) {
			found[i].Kind = KubeToken
		}
	}
	return found
}
