package strictyaml

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	intPattern   = regexp.MustCompile(`^([-+]?[0-9]+|0x[0-9a-fA-F]+|0o[0-7]+)$`)
	floatPattern = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
)

// plainNode types an unquoted scalar by the YAML 1.2 core schema. The parser's
// own typing is not used, because it reads 010 as eight.
func plainNode(pos position, text string) *Node {
	n := stringNode(pos, text)
	switch text {
	case "", "~", "null", "Null", "NULL":
		n.kind, n.value = nullKind, nil
	case "true", "True", "TRUE":
		n.value = true
	case "false", "False", "FALSE":
		n.value = false
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		n.value = math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		n.value = math.Inf(-1)
	case ".nan", ".NaN", ".NAN":
		n.value = math.NaN()
	default:
		if i, err := strconv.ParseInt(text, intBase(text), 0); err == nil && intPattern.MatchString(text) {
			n.value = int(i)
		} else if f, err := strconv.ParseFloat(text, 64); err == nil && floatPattern.MatchString(text) {
			n.value = f
		}
	}
	return n
}

// intBase lets strconv read 0x and 0o, but not a leading zero as octal.
func intBase(text string) int {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
		return 0
	}
	return 10
}
