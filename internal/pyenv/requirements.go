package pyenv

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	comment     = regexp.MustCompile(`(?:^|\s)#.*`)
	include     = regexp.MustCompile(`^(?:-[rc]\s*|--(?:requirement|constraint)[\s=]+)(.+)`)
	editable    = regexp.MustCompile(`^(?:-e\s*|--editable[\s=]+)`)
	lineOptions = regexp.MustCompile(`\s--?[A-Za-z].*`)
	pep508      = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*([(<>=!~@][^;]*)?(?:;.*)?$`)
	archiveName = regexp.MustCompile(`(?i)(?:^|[/@\s])crewai[-_.]tools-(\d[^-/]*?)(?:-[^/]*\.whl|\.tar\.gz|\.zip)`)
	mention     = regexp.MustCompile(`(?i)crewai(?:[-_.]+tools|\s*\[[^\]]*tools)`)
	inPassing   = regexp.MustCompile(`(?i)\bcrewai[\w.-]*(?:\[[^\]]*\])?(?:[ ,]*[<>=!~]+ *\d[\w.*+!]*)*`)
)

// requirements reads pip's format.
func (r *reader) requirements(file, text string) error {
	if strings.ContainsRune(text, 0) {
		return errors.New("it is not text")
	}
	var joined strings.Builder
	first := 1
	for i, line := range strings.Split(text+"\n", "\n") {
		line, goesOn := strings.CutSuffix(strings.TrimRight(comment.ReplaceAllString(line, ""), " \t"), `\`)
		if joined.WriteString(line); !goesOn {
			r.requirementsLine(strings.TrimSpace(joined.String()), file, first)
			joined.Reset()
			first = i + 2
		}
	}
	return nil
}

func (r *reader) requirementsLine(text, file string, line int) {
	m := include.FindStringSubmatch(text)
	switch {
	case m != nil && strings.Contains(m[1], "://"):
		r.gap(fmt.Sprintf("%s:%d", file, line), errors.New("it includes a URL, which is not fetched"))
	case m != nil:
		r.parse(from(path.Dir(file), strings.Trim(m[1], `"'`)), r.requirements)
	default:
		if text = editable.ReplaceAllString(text, ""); !strings.HasPrefix(text, "-") {
			r.requirement(lineOptions.ReplaceAllString(text, ""), file, line)
		}
	}
}

// requirement reads one PEP 508 requirement. Its marker is taken to hold, since
// the machine that it will be installed on is not known.
func (r *reader) requirement(text, file string, line int) {
	// Text pasted from a web page brings spaces of other widths.
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, "\u200b", "")), " ")
	m := pep508.FindStringSubmatch(text)
	switch archive := archiveName.FindStringSubmatch(text); {
	case archive != nil:
		r.require(tools, nil, "=="+archive[1], file, line)
	case m != nil && strings.HasPrefix(m[3], "@"):
		r.require(m[1], strings.Split(m[2], ","), "", file, line)
	case m != nil:
		r.require(m[1], strings.Split(m[2], ","), strings.Trim(m[3], "() "), file, line)
	case mention.MatchString(text):
		r.require(tools, nil, "", file, line) // a repository, a folder or a typing error
	}
}

// mentions picks requirements out of a file that cannot be parsed without running
// it, or whose format is not read. Such a file never shows that one is absent.
func (r *reader) mentions(file string) {
	text := r.text(file)
	for i, line := range strings.Split(text, "\n") {
		for _, requirement := range inPassing.FindAllString(comment.ReplaceAllString(line, ""), -1) {
			r.requirement(requirement, file, i+1)
		}
	}
}

// require keeps a requirement if it brings crewai-tools in.
func (r *reader) require(name string, extras []string, spec, file string, line int) {
	name = canonical(name)
	withTools := slices.ContainsFunc(extras, func(e string) bool { return canonical(strings.TrimSpace(e)) == "tools" })
	if name == tools || name == crewai && withTools {
		r.claims = append(r.claims, claim{name: name, spec: strings.ReplaceAll(spec, " ", ""), file: file, line: line})
	}
}
