package incident

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// fill gives every field a value, so that one that JSON drops or confuses shows.
func fill(v reflect.Value) {
	switch v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(time.Unix(1e9, 0).UTC()))
		return
	case json.RawMessage:
		v.SetBytes([]byte(`{"a":1}`))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"k": "v"}))
	case reflect.String:
		v.SetString("a\n\"<é>")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

func TestEveryEventSurvivesJSON(t *testing.T) {
	for typ, k := range kinds {
		body := reflect.New(typ).Elem()
		fill(body)
		want := Event{Seq: 3, Time: time.Unix(5, 0).UTC(), Prev: "p", Exact: "e", Body: body.Interface()}
		data, err := json.Marshal(want)
		equal(t, err, nil)
		var got Event
		equal(t, json.Unmarshal(data, &got), nil)
		equal(t, got, want)

		var head envelope
		data, _ = json.Marshal(want.Body)
		if err := json.Unmarshal(data, &head); err != nil || head != (envelope{}) {
			t.Errorf("%s has a field of the envelope: %+v, %v", k.name, head, err)
		}
	}
}

func TestALaterVersionsEventIsPassedOver(t *testing.T) {
	var e Event
	equal(t, json.Unmarshal([]byte(`{"type":"hand-over","seq":2,"to":"legal"}`), &e), nil)
	equal(t, e, Event{Seq: 2, Body: Foreign{"hand-over"}})
	equal(t, Fold([]Event{e}), &State{})
}

func TestVisible(t *testing.T) {
	for in, want := range map[string]string{
		"plain é 日本 \ufffd":  "plain é 日本 \ufffd",
		"\x1b[2J\r\n\t\x7f":  `\x1b[2J\r\n\t\x7f`,
		"\u009b\u202e\u2028": `\u009b\u202e\u2028`,
		"a\x9b\xe2\x80":      `a\x9b\xe2\x80`,
	} {
		equal(t, Visible(in), want)
		equal(t, Visible(want), want)
	}
}
