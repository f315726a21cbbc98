package pyenv

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	separators   = regexp.MustCompile(`[-_.]+`)
	metadataName = regexp.MustCompile(`(?i)^crewai[-_.]+tools(?:-(\d[^-]*)(?:-.*)?)?\.(?:dist-info|egg-info|egg)$`)
	versionField = regexp.MustCompile(`(?mi)^version:[ \t]*(\S+)`)
)

// canonical spells a package's name as PEP 503 does.
func canonical(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

// packages reads every record of crewai-tools among a folder's names. A broken
// upgrade leaves two, and only running the code could tell which is right.
func (r *reader) packages(dir string, names []string) {
	before := len(r.claims)
	for _, name := range names {
		if m := metadataName.FindStringSubmatch(name); m != nil {
			r.metadata(path.Join(dir, name), m[1])
		}
	}
	if len(r.claims) == before && slices.Contains(names, "crewai_tools") && r.holdsCode(path.Join(dir, "crewai_tools")) {
		r.claims = append(r.claims, claim{name: tools, file: path.Join(dir, "crewai_tools"), bare: true})
	}
}

// holdsCode tells a package from the caches that an uninstall leaves behind.
func (r *reader) holdsCode(dir string) bool {
	names, _ := r.list(dir)
	return slices.Contains(names, "__init__.py")
}

func (r *reader) metadata(record, versionInName string) {
	files := []string{record}
	if r.isDir(record) {
		files = []string{record + "/METADATA", record + "/PKG-INFO", record + "/EGG-INFO/PKG-INFO"}
	}
	for _, file := range files {
		text := r.text(file)
		header, _, _ := strings.Cut(text, "\n\n")
		if m := versionField.FindStringSubmatch(header); m != nil {
			r.claims = append(r.claims, exactly(m[1], file))
			return
		}
	}
	r.claims = append(r.claims, exactly(versionInName, record))
}
