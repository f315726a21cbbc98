package evidence

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Redact removes every known or recognisable secret from text.
func (c *Case) Redact(text string) string { return c.redactor.String(text) }

// Redacted returns a copy of an event's body with its text redacted. Named
// string types and fields tagged redact:"no" hold our own words and are left
// alone, so an intruder who sets a password to "confirmed" hides nothing.
func (c *Case) Redacted(body any) any { return c.redactValue(reflect.ValueOf(body)).Interface() }

func (c *Case) redactValue(v reflect.Value) reflect.Value {
	switch x := v.Interface().(type) {
	case string:
		return reflect.ValueOf(c.Redact(x))
	case json.RawMessage:
		return reflect.ValueOf(c.redactJSON(x))
	}
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	switch kind := v.Kind(); {
	case v.IsZero():
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.IsExported() && f.Tag.Get("redact") != "no" {
				out.Field(i).Set(c.redactValue(v.Field(i)))
			}
		}
	case kind == reflect.Slice:
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(c.redactValue(v.Index(i)))
		}
	case kind == reflect.Map:
		out.Set(reflect.MakeMap(v.Type()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(c.redactValue(key), c.redactValue(value))
		}
	case kind == reflect.Pointer:
		out.Set(reflect.New(v.Type().Elem()))
		out.Elem().Set(c.redactValue(v.Elem()))
	case kind == reflect.Interface:
		out.Set(c.redactValue(v.Elem()))
	}
	return out
}

// redactJSON works on the values, since redacting the text could break an escape.
func (c *Case) redactJSON(raw json.RawMessage) json.RawMessage {
	var value any
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	if dec.Decode(&value) != nil || value == nil {
		return raw
	}
	redacted := c.Redacted(value)
	if reflect.DeepEqual(redacted, value) {
		return raw
	}
	out, _ := json.Marshal(redacted)
	return out
}
