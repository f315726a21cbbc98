package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// spellings returns the ways in which programs write v, base64 aside.
func spellings(v string) []string {
	plain := hex.EncodeToString([]byte(v))
	out := []string{v, plain, strings.ToUpper(plain), utf16LE(v)}
	if only(v, isDotted) {
		return out
	}
	once := escaped(v)
	out = append(out, once...)
	for _, e := range once { // a repr or JSON, inside a JSON log line
		out = append(out, escaped(e)...)
	}
	for _, safe := range []string{"", "/", "!'()*", "$&+=:@", "$&+,;="} {
		for _, format := range []string{"%%%02X", "%%%02x"} {
			out = append(out, percent(v, safe, format))
		}
	}
	out = append(out, url.QueryEscape(v), html.EscapeString(v),
		strings.ReplaceAll(v, "'", `'\''`), strings.ReplaceAll(v, "'", `'"'"'`))
	slices.Sort(out)
	return slices.Compact(out)
}

// escaped returns v as it stands between the quotes of JSON, Go and Python.
func escaped(v string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	goJSON, _ := json.Marshal(v) // a string always marshals
	out := []string{
		inner(string(goJSON)), inner(strconv.Quote(v)),
		jsonEscape(v, false), jsonEscape(v, true), strings.ReplaceAll(jsonEscape(v, true), "/", `\/`),
		repr(v, '\'', false), repr(v, '"', false), repr(v, '\'', true), repr(v, '"', true),
	}
	slices.Sort(out)
	return slices.Compact(out)
}

func jsonEscape(v string, ascii bool) string {
	var out []byte
	for _, r := range v {
		switch i := strings.IndexRune("\"\\\n\r\t\b\f", r); {
		case i >= 0:
			out = append(out, '\\', `"\nrtbf`[i])
		case r < ' ', ascii && r > '~':
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

// repr escapes as Python does a str, or bytes.
func repr(v string, quote rune, asBytes bool) string {
	var out []byte
	for v != "" {
		r, size := utf8.DecodeRuneInString(v)
		if asBytes {
			r, size = rune(v[0]), 1
		}
		v = v[size:]
		switch i := strings.IndexRune("\\\n\r\t", r); {
		case i >= 0:
			out = append(out, '\\', `\nrt`[i])
		case r == quote:
			out = utf8.AppendRune(append(out, '\\'), r)
		case unicode.IsPrint(r) && (!asBytes || r < utf8.RuneSelf):
			out = utf8.AppendRune(out, r)
		case r <= 0xff:
			out = fmt.Appendf(out, `\x%02x`, r)
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return string(out)
}

// percent URL-encodes v. Libraries differ in what they leave alone.
func percent(v, safe, format string) string {
	var out []byte
	for _, c := range []byte(v) {
		if isDotted(c) || c == '~' || strings.IndexByte(safe, c) >= 0 {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, format, c)
		}
	}
	return string(out)
}

// utf16LE leaves off a final NUL, so that ASCII matches in either byte order.
func utf16LE(v string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(v)) {
		out = append(out, byte(unit&0xff), byte(unit>>8))
	}
	return strings.TrimSuffix(string(out), "\x00")
}

// base64Forms returns the characters that v alone decides inside a longer
// base64 text, for each place in a group of three bytes at which it can start.
func base64Forms(v string) []form {
	var out []form
	for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for shift := range 3 {
			text := alphabet.EncodeToString(append(make([]byte, shift), v...))
			bits := 8 * (shift + len(v))
			out = append(out, form{text: text[(8*shift+5)/6 : bits/6], sharesBefore: shift > 0, sharesAfter: bits%6 != 0})
		}
	}
	return out
}
