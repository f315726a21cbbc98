package pyenv

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	pep440 "github.com/aquasecurity/go-pep440-version"
)

// farFuture is allowed only by a range with no upper bound.
const farFuture = "999999"

var versionInSpec = regexp.MustCompile(`\d[\w.!+-]*`)

// allowed returns versions of crewai-tools that the claim allows, in order:
// at least one from each band that it reaches.
func (c claim) allowed() ([]pep440.Version, error) {
	versions, err := within(c.spec)
	if err != nil || c.name == tools {
		return versions, err
	}
	var brought []pep440.Version
	for _, pin := range advisory().Extra {
		crewaiRange, crewaiErr := pep440.NewSpecifiers(pin.Crewai)
		toolsVersions, toolsErr := within(pin.Tools)
		if err := errors.Join(crewaiErr, toolsErr); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(versions, crewaiRange.Check) {
			brought = append(brought, toolsVersions...)
		}
	}
	for _, v := range versions {
		if compare(v, pep440.MustParse(advisory().Lockstep)) >= 0 {
			brought = append(brought, v)
		}
	}
	slices.SortFunc(brought, compare)
	return brought, nil
}

// within samples a range. Any part of it begins at, or just after, a version
// that it or the advisory names, so those are enough to try.
func within(spec string) (versions []pep440.Version, err error) {
	if version, ok := (claim{spec: spec}).pin(); ok {
		v, err := pep440.Parse(version)
		return []pep440.Version{v}, err
	}
	if len(spec) > 1000 {
		return nil, errors.New("the range is too long")
	}
	specifiers, err := pep440.NewSpecifiers(cmp.Or(spec, "*"))
	if err != nil {
		return nil, err
	}
	named := []string{spec, farFuture, advisory().Lockstep}
	for _, b := range advisory().Bands {
		named = append(named, release.FindString(b.From))
	}
	for _, pin := range advisory().Extra {
		named = append(named, pin.Crewai)
	}
	for _, text := range versionInSpec.FindAllString(strings.Join(named, " "), -1) {
		base := release.FindString(text)
		for _, text := range []string{text, base, base + ".0.0.1", next(base)} {
			if v, err := pep440.Parse(text); err == nil && specifiers.Check(v) {
				versions = append(versions, v)
			}
		}
	}
	slices.SortFunc(versions, compare)
	return versions, nil
}
