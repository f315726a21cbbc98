package playbooks

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"firebreak/internal/incident"
	"firebreak/internal/strictyaml"
)

type input struct {
	Type        string           `yaml:"type" enum:"string,int,bool,duration,list" help:"The input's type; string if not given."`
	Description string           `yaml:"description" help:"What it is for."`
	Default     *strictyaml.Node `yaml:"default" help:"Its value when none is set."`
	Required    bool             `yaml:"required" help:"Refuse to run without a value."`
}

// Inputs holds a value for each of a playbook's inputs.
type Inputs map[string]any

// value returns the input's default, or what text says if it is given.
func (in input) value(name string, text *string) (any, error) {
	kind := map[string]any{"": "", "string": "", "int": 0, "bool": false, "duration": time.Duration(0), "list": []string{}}[in.Type]
	holder := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Value", Type: reflect.TypeOf(kind), Tag: reflect.StructTag(fmt.Sprintf("yaml:%q", name))},
	}))
	field := holder.Elem().Field(0)
	field.Set(reflect.ValueOf(kind))
	var err error
	if text != nil {
		err = strictyaml.Set(holder.Interface(), name, *text)
	} else if in.Default != nil {
		err = in.Default.Decode(field.Addr().Interface())
	}
	return field.Interface(), err
}

func (v *validator) checkInputs(node *strictyaml.Node) {
	for _, name := range node.Keys() {
		v.checkID(node.Get(name), "playbook input", name, nil)
		_, err := v.book.inputs[name].value(name, nil)
		v.add(err)
	}
}

// InputNames returns the names of the playbook's inputs.
func (p *Playbook) InputNames() []string { return slices.Sorted(maps.Keys(p.inputs)) }

// Bind gives each input its value from set, or its default. It passes over
// other names, since one config file serves many playbooks.
func (p *Playbook) Bind(set map[string]string) (Inputs, error) {
	bound := Inputs{}
	var errs []error
	for _, name := range p.InputNames() {
		in := p.inputs[name]
		var text *string
		if s, ok := set[name]; ok {
			text = &s
		} else if in.Required {
			errs = append(errs, incident.WithHint(fmt.Errorf("the playbook needs the input %q", name), "give it with --set %s=VALUE", name))
		}
		value, err := in.value(name, text)
		bound[name], errs = value, append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return bound, err
	}
	for _, s := range p.Steps {
		errs = append(errs, s.rehearse(bound))
	}
	return bound, errors.Join(errs...)
}
