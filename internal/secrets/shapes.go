package secrets

import "strings"

// hit is a secret that was recognised by its shape or by the text before it.
type hit struct {
	start, end int
	kind       Kind
	name       string // the name beside it, if any
	id         string
	inURL      bool // so it is percent-encoded
}

// scan finds secrets that nobody has told us of. It runs on everything we
// write, so it is one pass in which a byte picks the few rules worth trying.
func scan(s string) []hit {
	var hits []hit
	starts := vendorStarts()
	for i := 0; i < len(s); i++ {
		var h hit
		switch c := s[i]; c {
		case ':':
			if strings.HasPrefix(s[i:], "://") {
				h = urlPassword(s, i)
			} else {
				h = assignment(s, i)
			}
		case '=':
			h = assignment(s, i)
		case '-':
			if strings.HasPrefix(s[i:], pemBegin) {
				h = pemBlock(s, i)
			} else if !isToken(at(s, i-1)) {
				h = flagValue(s, i)
			}
		case 'B', 'b':
			h = bearer(s, i)
		default:
			if starts[c][at(s, i+1)&0x7f] {
				h = vendorToken(s, i)
			}
		}
		if h.end > h.start {
			hits = append(hits, h)
			i = h.end - 1
		}
	}
	return hits
}

// bearer matches the token after the word, in a header or not.
func bearer(s string, i int) hit {
	if !strings.HasPrefix(s[i+1:], "earer ") {
		return hit{}
	}
	start := skip(s, i+len("bearer "), isBlank)
	end := skip(s, start, isCredential)
	if v := s[start:end]; !unlikeProse(v) || harmless(v) {
		return hit{}
	}
	return hit{start: start, end: end, kind: kindOf("", s[start:end]), name: "Authorization"}
}

func isCredential(c byte) bool { return isBase64(c) || strings.IndexByte(".=~:|%", c) >= 0 }

const (
	pemBegin = "-----BEGIN "
	pemEnd   = "-----END "
	// maxShape bounds how far a rule looks for the end of a secret.
	maxShape = 16 << 10
)

// pemBlock matches a private key, also one that is escaped, indented, prefixed
// by a logger or cut short.
func pemBlock(s string, i int) hit {
	label, _, ok := strings.Cut(s[i+len(pemBegin):min(len(s), i+64)], "-----")
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return hit{}
	}
	body := i + len(pemBegin) + len(label) + len("-----")
	rest := s[body:min(len(s), body+maxShape)]
	if n := strings.Index(rest, "-----"); n >= 0 {
		if closing := pemEnd + label + "-----"; strings.HasPrefix(rest[n:], closing) && n >= 8 {
			return hit{start: i, end: body + n + len(closing), kind: PrivateKey}
		}
		rest = rest[:n]
	}
	// No closing line: take the lines that look like a key, and spare the log after them.
	end := 0
	for n := 0; ; n = end {
		for isBlank(at(rest, n)) || at(rest, n) == '\n' || at(rest, n) == '\r' || at(rest, n) == '\\' {
			if rest[n] == '\\' && (at(rest, n+1) == 'n' || at(rest, n+1) == 'r') {
				n++
			}
			n++
		}
		stop := skip(rest, n, func(c byte) bool { return isBase64(c) || c == '=' })
		if stop-n < 16 {
			break
		}
		end = stop
	}
	if end == 0 {
		return hit{}
	}
	return hit{start: i, end: body + end, kind: PrivateKey}
}
