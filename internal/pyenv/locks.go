package pyenv

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func decodeTOML(text string, into any) error {
	err := toml.Unmarshal([]byte(text), into)
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := e.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(e.Error(), "toml: "))
	}
	return err
}

// tomlLock reads the lock files of uv, Poetry and PDM, and that of PEP 751.
func (r *reader) tomlLock(file, text string) error {
	var lock struct {
		Package, Packages []struct{ Name, Version string }
	}
	if err := decodeTOML(text, &lock); err != nil {
		return err
	}
	for _, p := range append(lock.Package, lock.Packages...) {
		if p.Name == "" {
			return errors.New("a package in it has no name")
		}
		r.require(p.Name, nil, "=="+p.Version, file, 0)
	}
	return nil
}

func (r *reader) pipfileLock(file, text string) error {
	var lock map[string]map[string]any
	err := json.Unmarshal([]byte(text), &lock)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+strings.Count(text[:min(int(e.Offset), len(text))], "\n"), err)
	} else if err != nil {
		return err
	}
	for _, category := range slices.Sorted(maps.Keys(lock)) {
		r.dependencyTable(lock[category], file)
	}
	return nil
}

func (r *reader) pipfile(file, text string) error {
	var doc map[string]any
	if err := decodeTOML(text, &doc); err != nil {
		return err
	}
	for _, category := range values(doc) {
		r.dependencyTable(category, file)
	}
	return nil
}
