package textfile

import "testing"

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":             "ab: é\nc\n",
		"BOM and CRLF":      "\xef\xbb\xbfab: é\r\nc\r\n",
		"CR":                "ab: é\rc\r",
		"Windows-1252":      "ab: \xe9\nc\n",
		"UTF-16LE":          "\xff\xfea\x00b\x00:\x00 \x00\xe9\x00\r\x00\n\x00c\x00\n\x00",
		"UTF-16BE":          "\xfe\xff\x00a\x00b\x00:\x00 \x00\xe9\x00\n\x00c\x00\n",
		"UTF-16LE, no mark": "a\x00b\x00:\x00 \x00\xe9\x00\n\x00c\x00\n\x00",
		"UTF-16BE, no mark": "\x00a\x00b\x00:\x00 \x00\xe9\x00\n\x00c\x00\n",
	} {
		if got := string(Decode([]byte(saved))); got != "ab: é\nc\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
