package logsearch

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"sync"

	"github.com/goccy/go-yaml"
)

//go:embed packs/*.yaml
var packs embed.FS

// spec is a signature as a pack spells it. It is matched against folded text,
// so regular expressions are written in lower case, with single spaces.
type spec struct {
	ID    string `yaml:"id"`
	Title string `yaml:"title"`
	Class Class  `yaml:"class"`
	// One of Anchors must occur. Each has four bytes or more, and one of under
	// seven slows the whole set down.
	Anchors []string `yaml:"anchors"`
	// Then is a regular expression for the text right after the anchor.
	Then string `yaml:"then"`
	// Near is a regular expression for anywhere within reach of the anchor.
	Near string `yaml:"near"`
	// Unless has phrases that excuse an anchor within their reach.
	Unless []string `yaml:"unless"`
	// Hits and Misses are example lines, which the tests run.
	Hits   []string `yaml:"hits"`
	Misses []string `yaml:"misses"`
}

// Builtin returns the built-in signatures, which are compiled on first use.
func Builtin() *Set { return builtin() }

var builtin = sync.OnceValue(func() *Set {
	specs, err := readPacks(packs)
	if err != nil {
		panic(err) // the packs are part of the program, and its tests load them
	}
	set, err := compile(specs)
	if err != nil {
		panic(err)
	}
	return set
})

func readPacks(fsys fs.FS) ([]spec, error) {
	names, err := fs.Glob(fsys, "packs/*.yaml")
	if err != nil {
		return nil, err
	}
	var specs []spec
	for _, name := range names {
		data, err := fs.ReadFile(fsys, name)
		if err != nil {
			return nil, err
		}
		var pack struct {
			Signatures []spec `yaml:"signatures"`
		}
		if err := yaml.UnmarshalWithOptions(data, &pack, yaml.Strict()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		specs = append(specs, pack.Signatures...)
	}
	return specs, nil
}

func compile(specs []spec) (*Set, error) {
	set := &Set{}
	var anchors []*anchor
	seen := map[string]bool{}
	for i, sp := range specs {
		sig, err := sp.compile()
		if err != nil {
			return nil, fmt.Errorf("signature %q: %w", sp.ID, err)
		}
		if seen[sp.ID] {
			return nil, fmt.Errorf("signature %q is defined twice", sp.ID)
		}
		seen[sp.ID] = true
		sig.index = i
		set.signatures = append(set.signatures, sig)
		for _, text := range sig.anchors {
			anchors = append(anchors, &anchor{text, sig})
		}
	}
	set.filter = newPrefilter(anchors)
	return set, nil
}

func (sp spec) compile() (*Signature, error) {
	if sp.ID == "" || sp.Title == "" || len(sp.Anchors) == 0 {
		return nil, errors.New("it needs an id, a title and an anchor")
	}
	if !slices.Contains([]Class{Execution, Injection, Escape, Context}, sp.Class) {
		return nil, fmt.Errorf("class %q is not execution, injection, escape or context", sp.Class)
	}
	sig := &Signature{ID: sp.ID, Title: sp.Title, Class: sp.Class, anchors: foldAll(sp.Anchors), unless: foldAll(sp.Unless)}
	for _, a := range sig.anchors {
		if len(a) < gramSize || len(a) > reach || slices.Contains(a, '\n') {
			return nil, fmt.Errorf("anchor %q is not one line of %d to %d bytes", a, gramSize, reach)
		}
	}
	var err error
	if sp.Then != "" {
		if sig.then, err = regexp.Compile("^(?:" + sp.Then + ")"); err != nil {
			return nil, fmt.Errorf("then: %w", err)
		}
	}
	if sp.Near != "" {
		if sig.near, err = regexp.Compile(sp.Near); err != nil {
			return nil, fmt.Errorf("near: %w", err)
		}
	}
	return sig, nil
}

func foldAll(phrases []string) [][]byte {
	var out [][]byte
	for _, p := range phrases {
		out = append(out, fold([]byte(p)).text)
	}
	return out
}
