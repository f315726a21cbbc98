package pyenv

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (r *reader) pyproject(file, text string) error {
	var doc map[string]any
	if err := decodeTOML(text, &doc); err != nil {
		return err
	}
	for _, key := range []string{
		"project.dependencies", "project.optional-dependencies.*", "dependency-groups.*",
		"tool.uv.dev-dependencies", "tool.uv.override-dependencies", "tool.uv.constraint-dependencies",
		"tool.pdm.dev-dependencies.*",
	} {
		for _, requirement := range texts(lookUp(doc, key)) {
			r.requirement(requirement, file, 0)
		}
	}
	for _, key := range []string{"tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies"} {
		for _, table := range lookUp(doc, key) {
			r.dependencyTable(table, file)
		}
	}
	for _, name := range texts(lookUp(doc, "tool.setuptools.dynamic.dependencies.file")) {
		r.parse(from(path.Dir(file), name), r.requirements)
	}
	return nil
}

// dependencyTable reads the form of Poetry and Pipenv: each name has a
// constraint, a table with one, or a list of such tables.
func (r *reader) dependencyTable(v any, file string) {
	table, _ := v.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		choices, ok := table[name].([]any)
		if !ok {
			choices = []any{table[name]}
		}
		for _, choice := range choices {
			constraint := strings.Join(texts(append(lookUp(choice, "version"), choice)), ",")
			r.require(name, texts(lookUp(choice, "extras")), fromPoetry(constraint), file, 0)
		}
	}
}

// lookUp returns the values at a dotted key, in which * is every entry.
func lookUp(v any, key string) (found []any) {
	table, _ := v.(map[string]any)
	first, rest, more := strings.Cut(key, ".")
	var here []any
	if first == "*" {
		here = values(table)
	} else if v, ok := table[first]; ok {
		here = []any{v}
	}
	if !more {
		return here
	}
	for _, v := range here {
		found = append(found, lookUp(v, rest)...)
	}
	return found
}

func values(table map[string]any) (all []any) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		all = append(all, table[key])
	}
	return all
}

// texts returns the strings in a list and in the lists within it.
func texts(list []any) (all []string) {
	for _, v := range list {
		switch v := v.(type) {
		case string:
			all = append(all, v)
		case []any:
			all = append(all, texts(v)...)
		}
	}
	return all
}

var poetryTerm = regexp.MustCompile(`([<>=!~^]*)\s*([^\s,<>=~^]+)`)

// fromPoetry writes a Poetry constraint as PEP 440 does, keeping its alternatives.
func fromPoetry(constraint string) string {
	var choices []string
	for choice := range strings.FieldsFuncSeq(constraint, func(c rune) bool { return c == '|' }) {
		var terms []string
		for _, m := range poetryTerm.FindAllStringSubmatch(choice, -1) {
			switch op, version := m[1], m[2]; {
			case version == "*":
				return ""
			case op == "" || op == "=":
				terms = append(terms, "=="+version)
			case op == "^" || op == "~":
				terms = append(terms, ">="+version, "<"+ceiling(op, version))
			default:
				terms = append(terms, op+version)
			}
		}
		choices = append(choices, strings.Join(terms, ","))
	}
	return strings.Join(choices, "||")
}

// ceiling is the first version that a caret or a tilde rules out.
func ceiling(op, version string) string {
	parts := strings.Split(release.FindString(version), ".")
	last := min(1, len(parts)-1)
	if op == "^" {
		for last = 0; last < len(parts)-1 && parts[last] == "0"; {
			last++
		}
	}
	return next(strings.Join(parts[:last+1], "."))
}

var release = regexp.MustCompile(`\d+(?:\.\d+)*`)

// next adds one to a release's last number.
func next(release string) string {
	cut := strings.LastIndex(release, ".") + 1
	n, _ := strconv.Atoi(release[cut:])
	return release[:cut] + strconv.Itoa(n+1)
}
