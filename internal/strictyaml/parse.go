package strictyaml

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"firebreak/internal/textfile"
)

// Parse reads one YAML document; file only labels errors. An empty or
// comment-only file gives a null node. The error is an [*Error].
func Parse(file string, data []byte) (root *Node, err error) {
	start := position{file, 1, 1}
	if len(data) > maxFileSize {
		return nil, start.errorf("the file is larger than 1 MiB")
	}
	defer func() {
		if recover() != nil { // The panic's text could hold part of the file.
			root, err = nil, start.errorf("this is not valid YAML")
		}
	}()

	src := newSource(file, string(textfile.Decode(data)))
	tokens, err := src.scan()
	if err != nil {
		return nil, err
	}
	if tokens, err = src.onlyDocument(tokens); err != nil {
		return nil, err
	}
	if len(tokens) == 0 {
		return &Node{pos: start}, nil
	}
	if err := src.checkLayout(tokens); err != nil {
		return nil, err
	}
	tokens = fillEmptyItems(tokens)
	b := newBuilder(src, takeTexts(tokens))
	// The builder finds duplicates itself, also those behind an alias.
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		var syntax yaml.Error
		if errors.As(err, &syntax) {
			return nil, src.syntaxError(syntax.GetToken(), syntax.GetMessage())
		}
		return nil, start.errorf("this is not valid YAML")
	}
	return b.build(parsed.Docs[0].Body, 0)
}

// onlyDocument returns the tokens of the one document that has any. Left to
// itself, the parser drops all that follows an empty document.
func (s *source) onlyDocument(tokens token.Tokens) (token.Tokens, error) {
	var body token.Tokens
	ended, directiveLine := false, 0
	for _, tk := range tokens {
		switch {
		case tk.Type == token.DocumentHeaderType, tk.Type == token.DocumentEndType:
			ended = len(body) > 0
		case ended:
			return nil, s.at(tk).errorf("a second document starts here: a file holds only one")
		case tk.Type == token.DirectiveType:
			pos := s.at(tk)
			if len(body) > 0 || !strings.HasPrefix(s.lines[pos.line-1], "%YAML ") {
				return nil, pos.errorf("the only directive allowed is %%YAML, at the top")
			}
			directiveLine = tk.Position.Line
		case tk.Position.Line != directiveLine:
			body = append(body, tk)
		}
	}
	return body, nil
}

const (
	unexpectedText = `unexpected text: check the indentation, the quotes, and that each key ends in ": "`
	badEscape      = "invalid escape in double quotes: double the backslash, or use single quotes"
)

// quotedText matches what the parser's messages quote from the file.
var quotedText = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// syntaxError rewords the parser's message for the mistakes that people make.
func (s *source) syntaxError(tk *token.Token, message string) error {
	pos := s.at(tk)
	if err := s.checkIndent(pos.line); err != nil {
		return err
	}
	message = quotedText.ReplaceAllString(message, "this")
	switch {
	case strings.Contains(message, "escape"):
		message = badEscape
	case strings.HasPrefix(message, "invalid header option"):
		message = `put a value that starts with ">" or "|" in quotes`
	case strings.HasPrefix(message, "mapping value is not allowed"):
		message = `unexpected ": ": check the indentation, or put the value in quotes`
	case strings.HasPrefix(message, "value is not allowed"), message == "non-map value is specified",
		message == "unexpected key name":
		message = unexpectedText
	case strings.HasSuffix(message, "must be specified") && strings.Contains(s.lines[pos.line-1], "${{"):
		message += ": inside [ ] or { }, put ${{ }} in quotes"
	}
	return pos.errorf("%s", message)
}
