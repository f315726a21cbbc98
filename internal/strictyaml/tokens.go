package strictyaml

import (
	"strings"

	"github.com/goccy/go-yaml/token"
)

// level is a collection that is open at some token.
type level struct {
	column int // 0 for one in brackets
	keys   int
}

// checkLayout refuses tabs as indentation, and shapes that would cost the parser
// too much. Its depth is a lower bound; the builder counts exactly.
func (s *source) checkLayout(tokens token.Tokens) error {
	var open []level
	brackets := 0
	closeFrom := func(column int) {
		for len(open) > 0 && open[len(open)-1].column >= column {
			open = open[:len(open)-1]
		}
	}
	for i, tk := range tokens {
		switch tk.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
			open = append(open, level{})
		case token.CollectEntryType:
			closeFrom(1)
		case token.SequenceEndType, token.MappingEndType:
			if closeFrom(1); brackets > 0 {
				brackets--
				open = open[:len(open)-1]
			}
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			if brackets == 0 {
				if err := s.checkIndent(s.at(tk).line); err != nil {
					return err
				}
			}
			column := s.at(entryStart(tokens, i)).column
			closeFrom(column + 1)
			if len(open) == 0 || open[len(open)-1].column < column {
				open = append(open, level{column: column})
			}
			if top := &open[len(open)-1]; tk.Type != token.SequenceEntryType {
				if top.keys++; top.keys > maxKeys {
					return tooManyKeys(s.at(tk))
				}
			}
		default:
		}
		if len(open)-brackets > maxDepth || brackets > maxDepth {
			return tooDeep(s.at(tk))
		}
	}
	return nil
}

func tooDeep(pos position) error {
	return pos.errorf("nesting is deeper than %d levels", maxDepth)
}

func tooManyKeys(pos position) error {
	return pos.errorf("a mapping has more than %d keys", maxKeys)
}

// entryStart returns, for a colon, the first token of its key, which may have an
// anchor and a tag. Any other token starts its own entry.
func entryStart(tokens token.Tokens, i int) *token.Token {
	if tokens[i].Type != token.MappingValueType {
		return tokens[i]
	}
	for line := tokens[i].Position.Line; i > 0; i-- {
		prev := tokens[i-1]
		if prev.Position.Line != line || prev.Indicator == token.BlockStructureIndicator ||
			prev.Indicator == token.FlowCollectionIndicator {
			break
		}
	}
	return tokens[i]
}

func (s *source) checkIndent(line int) error {
	text := s.lines[line-1]
	if rest := strings.TrimLeft(text, " "); strings.HasPrefix(rest, "\t") {
		return position{s.file, line, len(text) - len(rest) + 1}.errorf("a tab is used as indentation: use spaces")
	}
	return nil
}

// fillEmptyItems puts a null after each lone dash. Without it the parser takes
// the next key of an unindented list's parent for the item.
func fillEmptyItems(tokens token.Tokens) token.Tokens {
	var filled token.Tokens
	for i, tk := range tokens {
		filled.Add(tk)
		if tk.Type != token.SequenceEntryType || i+1 == len(tokens) {
			continue
		}
		if pos, next := *tk.Position, tokens[i+1].Position; next.Line > pos.Line && next.Column <= pos.Column {
			pos.Column++
			filled.Add(token.New("null", " null", &pos))
		}
	}
	return filled
}

// takeTexts returns each token's text, and leaves a stub in the long ones: the
// parser copies a key into the path of every node below it.
func takeTexts(tokens token.Tokens) map[*token.Token]string {
	const stub = 16
	texts := make(map[*token.Token]string, len(tokens))
	for _, tk := range tokens {
		texts[tk] = tk.Value
		// The scanner drops the tabs inside an unquoted scalar.
		if written := strings.TrimSpace(tk.Origin); tk.Indicator == token.NotIndicator && written != tk.Value &&
			strings.ReplaceAll(written, "\t", "") == tk.Value {
			texts[tk] = written
		}
		if len(tk.Value) > stub {
			tk.Value = tk.Value[:stub]
		}
	}
	return texts
}
