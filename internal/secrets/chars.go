package secrets

import "strings"

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool  { return isLower(c) || isUpper(c) || isDigit(c) }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c && c <= 'f' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' }
func isToken(c byte) bool  { return isAlnum(c) || c == '_' || c == '-' }
func isDotted(c byte) bool { return isToken(c) || c == '.' }

// isBase64 accepts the standard and the URL alphabet, without padding.
func isBase64(c byte) bool { return isToken(c) || c == '+' || c == '/' }

// isBare reports whether c can be part of a value that has no quotes.
func isBare(c byte) bool { return c > ' ' && !isQuote(c) && c != '`' && c != '\\' }

// skip returns the end of the run of bytes that starts at i.
func skip(s string, i int, in func(byte) bool) int {
	for i < len(s) && in(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run that ends at i, of limit bytes at most.
func skipBack(s string, i, limit int, in func(byte) bool) int {
	for stop := max(0, i-limit); i > stop && in(s[i-1]); {
		i--
	}
	return i
}

func only(s string, in func(byte) bool) bool { return s != "" && skip(s, 0, in) == len(s) }

func count(s string, in func(byte) bool) (n int) {
	for i := range len(s) {
		if in(s[i]) {
			n++
		}
	}
	return n
}

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// startsWord reports whether a word starts at i. An escape that ends in a
// letter or digit (\n, \x00, %3D, a colour code) does not hide the word.
func startsWord(s string, i int) bool {
	if !isAlnum(at(s, i-1)) || at(s, i-2) == '\\' || at(s, i-3) == '%' {
		return true
	}
	if at(s, i-4) == '\\' && s[i-3] == 'x' || at(s, i-6) == '\\' && s[i-5] == 'u' {
		return true
	}
	return s[i-1] == 'm' && at(s, skipBack(s, i-1, 16, func(c byte) bool { return isDigit(c) || c == ';' })-1) == '['
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
