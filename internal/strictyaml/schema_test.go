package strictyaml

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func asJSON(t *testing.T, value any) any {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func validator(t *testing.T, defaults any) func(text string) error {
	t.Helper()
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	if err := c.AddResource("urn:test", asJSON(t, Schema(defaults))); err != nil {
		t.Fatal(err)
	}
	schema, err := c.Compile("urn:test")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error { return schema.Validate(asJSON(t, parse(t, text).Value())) }
}

func TestSchemaAgreesWithDecode(t *testing.T) {
	validate := validator(t, defaults())
	for text := range acceptedConfigs {
		equal(t, text, message(validate(text)), "")
	}
	equal(t, "raw node", message(validate("steps: [{id: a, with: {any: [thing]}}]")), "")
	for text := range rejectedConfigs {
		if validate(text) == nil {
			t.Errorf("the schema accepts %q", text)
		}
	}
}

func TestSchemaCarriesHelpDefaultsAndEnums(t *testing.T) {
	property := func(schema object, key string) object { return schema["properties"].(object)[key].(object) }
	schema := Schema(defaults())
	equal(t, "mode", property(schema, "mode"), object{"enum": array{"workload", "host", nil}, "default": "workload"})
	equal(t, "logs", property(schema, "logs")["default"], array{"a", "b"})
	most := property(property(schema, "limits"), "max")
	equal(t, "max", array{most["description"], most["default"]}, array{"Most targets.", 10})
}

func TestATypeMayHoldItself(t *testing.T) {
	type tree struct {
		Version int    `yaml:"version" enum:"1" required:"true"`
		Next    *tree  `yaml:"next"`
		Below   []tree `yaml:"below"`
	}
	validate := validator(t, tree{})
	equal(t, "valid", message(validate("{version: 1, next: {version: 1}}")), "")
	equal(t, "invalid", validate("version: 2") != nil, true)
	equal(t, "leaves", len(Fields(tree{})), 3)
}
