package kube

import (
	"regexp"
	"slices"
	"strings"
)

var isolationCalicoWord = regexp.MustCompile(`'[^']*'|"[^"]*"|&&|\|\||==|!=|[\w./-]+|\S`)

// isolationCalicoMatch evaluates one of Calico's selectors. One that it cannot
// read selects everything, so that its policy is named.
func isolationCalicoMatch(selector string, set map[string]string) bool {
	p := &isolationParser{words: isolationCalicoWord.FindAllString(selector, -1), set: set}
	return len(p.words) == 0 || p.either() || p.broken || len(p.words) > 0
}

type isolationParser struct {
	words  []string
	set    map[string]string
	broken bool
}

func (p *isolationParser) take(words ...string) bool {
	if len(p.words) < len(words) || !slices.Equal(p.words[:len(words)], words) {
		return false
	}
	p.words = p.words[len(words):]
	return true
}

func (p *isolationParser) need(word string) { p.broken = !p.take(word) || p.broken }

func (p *isolationParser) next() (word string) {
	if len(p.words) == 0 {
		p.broken = true
		return ""
	}
	word, p.words = p.words[0], p.words[1:]
	return strings.Trim(word, `'"`)
}

func (p *isolationParser) either() bool {
	holds := p.both()
	for p.take("||") {
		holds = p.both() || holds
	}
	return holds
}

func (p *isolationParser) both() bool {
	holds := p.term()
	for p.take("&&") {
		holds = p.term() && holds
	}
	return holds
}

func (p *isolationParser) term() bool {
	switch {
	case p.take("!"):
		return !p.term()
	case p.take("("):
		defer p.need(")")
		return p.either()
	case p.take("all", "(", ")"):
		return true
	case p.take("global", "(", ")"):
		return false
	case p.take("has", "("):
		defer p.need(")")
		_, has := p.set[p.next()]
		return has
	}
	return p.comparison()
}

func (p *isolationParser) comparison() bool {
	value, has := p.set[p.next()]
	switch {
	case p.take("=="):
		return value == p.next() && has
	case p.take("!="):
		return value != p.next() || !has
	case p.take("in"):
		return p.among(value) && has
	case p.take("not", "in"):
		return !p.among(value) || !has
	case p.take("contains"):
		return strings.Contains(value, p.next()) && has
	case p.take("starts", "with"):
		return strings.HasPrefix(value, p.next()) && has
	case p.take("ends", "with"):
		return strings.HasSuffix(value, p.next()) && has
	}
	p.broken = true
	return false
}

func (p *isolationParser) among(value string) (found bool) {
	for p.need("{"); !p.broken && !p.take("}"); p.take(",") {
		found = p.next() == value || found
	}
	return found
}
