package strictyaml

import (
	"fmt"
	"strings"
)

// Nearest returns the valid name closest to word, by edit distance with
// transpositions. Case, and "-" against "_", only break ties; after that the
// earlier name wins. It returns "" only if valid is empty.
func Nearest(word string, valid []string) string {
	name, _ := nearest(word, valid)
	return name
}

// Unknown words the error for a name that is not among the valid ones, as in
// `unknown key "nedes": did you mean "needs"?`.
func Unknown(what, word string, valid []string) string {
	head := fmt.Sprintf("unknown %s %s", what, quote(word))
	name, likely := nearest(word, valid)
	switch {
	case len(valid) == 0:
		return head + ": none is allowed here"
	case likely:
		return fmt.Sprintf("%s: did you mean %q?", head, name)
	}
	return fmt.Sprintf("%s: the nearest is %q (valid: %s)", head, name, strings.Join(valid, ", "))
}

// nearest also says whether word is likely a misspelling of the name.
func nearest(word string, valid []string) (name string, likely bool) {
	exact, loose := letters(word), letters(fold(word))
	var best, bestExact int
	for i, candidate := range valid {
		d := distance(loose, letters(fold(candidate)))
		if i > 0 && d > best {
			continue
		}
		if e := distance(exact, letters(candidate)); i == 0 || d < best || e < bestExact {
			name, best, bestExact = candidate, d, e
		}
	}
	return name, len(valid) > 0 && best <= max(1, max(len(loose), len(name))/3)
}

func fold(s string) string { return strings.ReplaceAll(strings.ToLower(s), "_", "-") }

// letters cuts s short, since distance is quadratic and a word can be any input.
func letters(s string) []rune { return []rune(s[:min(len(s), 128)]) }

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, prev, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range prev {
		prev[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			cost := 1
			if a[i] == b[j] {
				cost = 0
			}
			row[j+1] = min(prev[j+1]+1, row[j]+1, prev[j]+cost)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, prev, row = prev, row, older
	}
	return prev[len(b)]
}
