package catalog

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"firebreak/internal/config"
	"firebreak/internal/strictyaml"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

const page = "../../docs/reference.md"

func TestEveryStepExplainsItself(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range All() {
		if d.Name == "" || d.Title == "" || d.Why == "" || seen[d.Name] {
			t.Errorf("%q is incomplete, or listed twice", d.Name)
		}
		seen[d.Name] = true
		for _, f := range strictyaml.Fields(d.New()) {
			if f.Help == "" {
				t.Errorf("%s: %s has no help", d.Name, f.Key)
			}
		}
	}
}

func TestTheReferenceIsCurrent(t *testing.T) {
	var b strings.Builder
	b.WriteString("# Reference\n\n`make docs` writes this page from the code.\n\n## Config keys\n\n")
	table(&b, "Key", strictyaml.Fields(config.Default()))
	b.WriteString("\n## Steps\n")
	for _, d := range All() {
		fmt.Fprintf(&b, "\n### `%s`\n\n%s. %s\n\nIt %s", d.Name, d.Title, d.Why, d.Kind())
		for i, source := range d.For {
			fmt.Fprintf(&b, "%sa %s", map[bool]string{true: " for ", false: " or "}[i == 0], source)
		}
		if d.Local {
			b.WriteString(", on the host where the case began")
		}
		for i, ability := range d.Requires {
			fmt.Fprintf(&b, "%s`%s`", map[bool]string{true: ". `doctor` tries ", false: ", "}[i == 0], ability)
		}
		b.WriteString(".\n")
		if fields := strictyaml.Fields(d.New()); len(fields) > 0 {
			b.WriteString("\n")
			table(&b, "Parameter", fields)
		}
	}
	if *update {
		if err := os.WriteFile(page, []byte(b.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile(page); string(have) != b.String() {
		t.Error("docs/reference.md is out of date: run make docs")
	}
}

func table(b *strings.Builder, heading string, fields []strictyaml.Field) {
	fmt.Fprintf(b, "| %s | Type | Default | Meaning |\n|---|---|---|---|\n", heading)
	for _, f := range fields {
		kind, value := f.Type, f.Default
		if len(f.Enum) > 0 {
			kind = strings.Join(f.Enum, " or ")
		}
		if f.Required {
			value = "required"
		}
		fmt.Fprintf(b, "| `%s` | %s | %s | %s |\n", f.Key, kind, value, f.Help)
	}
}
