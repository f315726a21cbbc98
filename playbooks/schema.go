package playbooks

import (
	"slices"

	"firebreak/internal/strictyaml"
	"firebreak/steps"
)

type object = map[string]any

// Schema returns a JSON Schema of the format, for editors.
func Schema(catalog []steps.Definition) map[string]any {
	var names []string
	var branches []any
	for _, d := range catalog {
		with := strictyaml.Schema(d.New())
		parameters, _ := with["properties"].(object)
		for key, schema := range parameters {
			parameters[key] = object{"anyOf": []any{schema, object{"type": "string", "pattern": `\$\{\{`}}}
		}
		then := object{"properties": object{"with": with}}
		if slices.ContainsFunc(strictyaml.Fields(d.New()), func(f strictyaml.Field) bool { return f.Required }) {
			then["required"] = []string{"with"}
		}
		names = append(names, d.Name)
		branches = append(branches, object{"if": object{"properties": object{"uses": object{"const": d.Name}}}, "then": then})
	}
	step := strictyaml.Schema(stepSpec{})
	setProperty(step, "uses", object{"enum": names})
	step["allOf"] = branches
	phase := strictyaml.Schema(phaseSpec{})
	setProperty(phase, "steps", object{"type": "array", "minItems": 1, "items": step})
	root := strictyaml.Schema(fileSpec{})
	setProperty(root, "phases", object{"type": "array", "minItems": 1, "items": phase})
	setProperty(root, "version", object{"const": 1})
	root["$schema"], root["title"] = "https://json-schema.org/draft/2020-12/schema", "firebreak playbook"
	return root
}

// setProperty replaces one key's schema, and keeps its description.
func setProperty(schema object, key string, with object) {
	properties := schema["properties"].(object)
	with["description"] = properties[key].(object)["description"]
	properties[key] = with
}
