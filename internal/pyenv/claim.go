package pyenv

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	tools  = "crewai-tools"
	crewai = "crewai"
)

// A claim is what one place says about the version of crewai-tools.
type claim struct {
	// name is crewai for a requirement of its tools extra.
	name string
	// spec is a PEP 440 specifier; "" allows every version.
	spec string
	file string
	line int
	// bare marks code that has no metadata beside it.
	bare bool
}

func exactly(version, file string) claim { return claim{name: tools, spec: "==" + version, file: file} }

var pinned = regexp.MustCompile(`^===?([^=,|*]*)$`)

// pin returns the one version that the claim names.
func (c claim) pin() (string, bool) {
	if m := pinned.FindStringSubmatch(c.spec); m != nil {
		return m[1], true
	}
	return "", false
}

func (c claim) String() string {
	where := c.file
	if c.line > 0 {
		where = fmt.Sprintf("%s:%d", c.file, c.line)
	}
	what := c.name + c.spec
	if version, ok := c.pin(); c.name == crewai {
		what = "crewai[tools]" + c.spec
	} else if ok {
		what = strings.TrimSpace(tools + " " + version)
	}
	return fmt.Sprintf("%s in %s", what, where)
}
