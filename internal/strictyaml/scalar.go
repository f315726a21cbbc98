package strictyaml

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

func expected(want string, got *Node) error {
	return fmt.Errorf("expected %s, got %s", want, got.describe())
}

// decodeScalar goes by the text as written, so quotes make no difference. It
// leaves v alone on an error.
func decodeScalar(n *Node, v reflect.Value, enum []string) error {
	if n.kind == scalarKind && len(enum) > 0 && !slices.Contains(enum, n.text) {
		return errors.New(Unknown("value", n.text, enum))
	}
	switch s := shapeOf(v.Type()); s {
	case stringShape, textShape:
		if n.kind != scalarKind {
			return expected("a string", n)
		}
		if s == textShape {
			return decodeText(n, v)
		}
		v.SetString(n.text)
		return nil
	case boolShape:
		return decodeBool(n, v)
	case intShape:
		return decodeInt(n, v)
	case floatShape:
		f, err := strconv.ParseFloat(n.text, v.Type().Bits())
		if err != nil || !floatPattern.MatchString(n.text) {
			return expected("a number", n)
		}
		v.SetFloat(f)
		return nil
	case durationShape:
		return decodeDuration(n, v)
	default:
		return fmt.Errorf("a field of type %s cannot be decoded", v.Type())
	}
}

func decodeBool(n *Node, v reflect.Value) error {
	switch strings.ToLower(n.text) {
	case "true", "yes", "on":
		v.SetBool(true)
	case "false", "no", "off":
		v.SetBool(false)
	default:
		return expected("true or false", n)
	}
	return nil
}

func decodeInt(n *Node, v reflect.Value) error {
	if !intPattern.MatchString(n.text) {
		return expected("a whole number", n)
	}
	bits := v.Type().Bits()
	if v.CanUint() {
		u, err := strconv.ParseUint(strings.TrimPrefix(n.text, "+"), intBase(n.text), bits)
		if err != nil {
			return expected(fmt.Sprintf("a number from 0 to %d", ^uint64(0)>>(64-bits)), n)
		}
		v.SetUint(u)
		return nil
	}
	i, err := strconv.ParseInt(n.text, intBase(n.text), bits)
	if err != nil {
		lowest := int64(-1) << (bits - 1)
		return expected(fmt.Sprintf("a number from %d to %d", lowest, ^lowest), n)
	}
	v.SetInt(i)
	return nil
}

func decodeDuration(n *Node, v reflect.Value) error {
	d, err := time.ParseDuration(n.text)
	switch {
	case d < 0, err != nil && strings.HasPrefix(n.text, "-"):
		return expected("a duration that is not negative", n)
	case err != nil && floatPattern.MatchString(n.text):
		return fmt.Errorf("%s has no unit: add a unit, as in 30s, 5m or 2h", n.describe())
	case err != nil:
		return expected("a duration such as 30s, 5m or 2h", n)
	}
	v.SetInt(int64(d))
	return nil
}

func decodeText(n *Node, v reflect.Value) error {
	fresh := reflect.New(v.Type())
	u, _ := reflect.TypeAssert[encoding.TextUnmarshaler](fresh)
	if err := u.UnmarshalText([]byte(n.text)); err != nil {
		if !quotable(n.text) { // The type's own message may repeat any part of it.
			return fmt.Errorf("invalid value %s", n.describe())
		}
		return err
	}
	v.Set(fresh.Elem())
	return nil
}
