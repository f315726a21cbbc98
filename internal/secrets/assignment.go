package secrets

import "strings"

const (
	maxName = 96
	// A longer word after a secret's name is taken unseen. Turning it down would
	// let hostile text have it read again from every name inside it.
	longValue = 512
)

// assignment matches the value of NAME=value, name: value or "name": "value",
// whose = or : is at i.
func assignment(s string, i int) hit {
	end := skipBack(s, i, 32, isBlank)
	spaced := end < i
	quotedName := isQuote(at(s, end-1))
	if at(s, end-1) == ']' && isQuote(at(s, end-2)) { // environ["NAME"] = ...
		end, quotedName = end-1, true
	}
	if quotedName {
		end = skipBack(s, end-1, 7, func(c byte) bool { return c == '\\' })
	}
	start := skipBack(s, end, maxName, isDotted)
	if at(s, start-1) == '\\' && start < end && strings.IndexByte("nrt", s[start]) >= 0 {
		start++
	}
	name := s[start:end]
	level := judge(name)
	if level == none || at(s, i+1) == s[i] && (spaced || s[i] == ':') {
		return hit{}
	}
	if s[i] == ':' && (at(s, start-1) == '/' || at(s, start-1) == ':') {
		return hit{} // the end of a path, or a part of an ARN
	}
	from := skip(s, i+1, isBlank)
	if s[i] == '=' && !spaced && from > i+1 && !isQuote(at(s, from)) {
		return hit{} // NAME= is empty, and the next word is something else
	}
	h, quoted := valueAt(s, from, at(s, start-1))
	if strings.HasSuffix(strings.ToLower(name), "authorization") {
		h, quoted = afterScheme(s, h, quoted)
	}
	value := s[h.start:h.end]
	switch {
	case !quoted && len(value) > longValue:
	case !secretValue(level, value):
		return hit{}
	case !quoted && (s[i] == ':' || spaced) && (!unlikeProse(value) || strings.ContainsAny(value, "([")):
		return hit{} // a sentence, or code
	case !quoted && quotedName && only(value, isDigit):
		return hit{}
	case quoted && !quotedName && s[i] == ':' && strings.Contains(value, " "):
		return hit{} // an error that quotes another
	}
	h.name, h.kind = name, kindOf(name, value)
	return h
}

// afterScheme narrows "Basic dXNlcg==" to its second word.
func afterScheme(s string, h hit, quoted bool) (hit, bool) {
	word := skip(s, h.start, isToken)
	if !set(" bearer basic token apikey bot negotiate ").has(strings.ToLower(s[h.start:word])) {
		return h, quoted
	}
	start := skip(s, word, isBlank)
	end := skip(s, start, isCredential)
	return hit{start: start, end: end}, end-start >= 6 && !strings.Contains(s[start:end], " ") && !proseWords.has(s[start:end])
}

// valueAt returns the value that starts at i, without its quotes. Where it ends
// depends on the byte before its name, which shows a query or a quoted item.
func valueAt(s string, i int, opener byte) (h hit, quoted bool) {
	if strings.HasPrefix(s[i:], pemBegin) {
		return pemBlock(s, i), true
	}
	if at(s, i) == 'b' && isQuote(at(s, i+1)) {
		i++
	}
	quote := skip(s, i, func(c byte) bool { return c == '\\' })
	if c := at(s, quote); isQuote(c) && (c != opener || !endsItem(s, i, quote)) {
		if end, ok := closingQuote(s, quote+1, s[quote], quote-i); ok {
			return hit{start: quote + 1, end: end}, true
		}
		if h := pemAt(s, quote+1); h.end > 0 {
			return h, true
		}
		return hit{start: quote + 1, end: skip(s, quote+1, isBare)}, true
	}
	if c := at(s, i); (c == '{' || c == '[') && !isAlnum(at(s, i+1)) {
		return hit{}, false // a nested object, whose fields are judged in turn
	}
	limit := s[:min(len(s), i+maxShape)]
	end := skip(limit, i, func(c byte) bool {
		return isBare(c) && (c != '&' || opener != '?' && opener != '&') && (c != ';' || opener != ';')
	})
	if isQuote(opener) && at(s, i-1) == '=' { // "NAME=two words"
		if stop, ok := closingQuote(s, i, opener, 0); ok && stop-i < 128 && !strings.Contains(s[end:max(end, stop)], "=") &&
			strings.IndexByte(",]", at(s, stop+1)) >= 0 {
			return hit{start: i, end: stop}, false
		}
	}
	return hit{start: i, end: i + len(strings.TrimRight(s[i:end], ",;)}]"))}, false
}

func pemAt(s string, i int) hit {
	if !strings.HasPrefix(s[i:], pemBegin) {
		return hit{}
	}
	return pemBlock(s, i)
}

// endsItem reports whether the quote closes "NAME=", and opens no value at i.
func endsItem(s string, i, quote int) bool {
	return at(s, i-1) == '=' && strings.IndexByte(",]}) \n\x00", at(s, quote+1)) >= 0
}

// closingQuote finds, on this line, the end of a string whose opening quote had
// that many backslashes before it, as JSON inside JSON has.
func closingQuote(s string, i int, quote byte, depth int) (int, bool) {
	for n, stop := i, min(len(s), i+maxShape); n < stop && s[n] != '\n'; n++ {
		if s[n] != quote {
			continue
		}
		slashes := n - skipBack(s, n, n-i, func(c byte) bool { return c == '\\' })
		if slashes%(2*depth+2) == depth {
			return n - depth, true
		}
	}
	return 0, false
}
