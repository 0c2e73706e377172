package manifest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"
)

type scalarType int

const (
	stringType scalarType = iota
	nullType
	boolType
	intType
	floatType
)

// scalar is a value as kubectl reads it, which is by YAML 1.1. The types that
// yaml.v3 gives its nodes follow 1.2, and are ignored.
type scalar struct {
	typ   scalarType
	text  string  // a string's content, or the JSON of anything but a float
	float float64 // for floatType
}

func resolveScalar(n *yaml.Node) (scalar, *Error) {
	switch {
	case n.Style&yaml.TaggedStyle != 0:
		return resolveTagged(n)
	case n.Style != 0: // quoted, or a block
		return scalar{text: n.Value}, nil
	}
	return resolvePlain(n.Value), nil
}

func resolveTagged(n *yaml.Node) (scalar, *Error) {
	var want scalarType
	switch n.Tag {
	case "!!null":
		want = nullType
	case "!!bool":
		want = boolType
	case "!!int":
		want = intType
	case "!!float":
		want = floatType
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(n.Value)
		if err != nil {
			return scalar{}, Errorf(n.Line, ReasonSyntax, "a !!binary value is not base64")
		}
		// By way of runes, each invalid byte becomes U+FFFD.
		return scalar{text: string(bytes.Runes(data))}, nil
	default:
		return scalar{text: n.Value}, nil
	}
	s := resolvePlain(n.Value)
	if s.typ == intType && want == floatType {
		f, _ := strconv.ParseFloat(s.text, 64) // every integer parses
		return scalar{typ: floatType, float: f}, nil
	}
	if s.typ != want {
		return scalar{}, Errorf(n.Line, ReasonSyntax, "a value does not fit its tag %s", n.Tag)
	}
	return s, nil
}

var decimalFloat = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

func resolvePlain(text string) scalar {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return scalar{typ: nullType, text: "null"}
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return scalar{typ: boolType, text: "true"}
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return scalar{typ: boolType, text: "false"}
	case ".nan", ".NaN", ".NAN":
		return scalar{typ: floatType, float: math.NaN()}
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return scalar{typ: floatType, float: math.Inf(1)}
	case "-.inf", "-.Inf", "-.INF":
		return scalar{typ: floatType, float: math.Inf(-1)}
	}
	switch first := text[0]; {
	case first == '.':
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return scalar{typ: floatType, float: f}
		}
	case first == '+' || first == '-' || '0' <= first && first <= '9':
		if number, ok := resolveNumber(strings.ReplaceAll(text, "_", "")); ok {
			return number
		}
	}
	return scalar{text: text}
}

func resolveNumber(digits string) (scalar, bool) {
	if i, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return scalar{typ: intType, text: strconv.FormatInt(i, 10)}, true
	}
	if u, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return scalar{typ: intType, text: strconv.FormatUint(u, 10)}, true
	}
	if decimalFloat.MatchString(digits) {
		f, err := strconv.ParseFloat(digits, 64)
		return scalar{typ: floatType, float: f}, err == nil
	}
	// kubectl also takes a sign after the prefix of a binary number.
	if bits, ok := strings.CutPrefix(digits, "0b"); ok {
		i, err := strconv.ParseInt(bits, 2, 64)
		return scalar{typ: intType, text: strconv.FormatInt(i, 10)}, err == nil
	}
	return scalar{}, false
}

// key spells s as the name of a JSON member.
func (s scalar) key() string {
	if s.typ != floatType {
		return s.text
	}
	switch text := strconv.FormatFloat(s.float, 'g', -1, 32); text {
	case "+Inf":
		return ".inf"
	case "-Inf":
		return "-.inf"
	case "NaN":
		return ".nan"
	default:
		return text
	}
}

// appendJSON fails for an infinity or a NaN.
func (s scalar) appendJSON(out []byte) ([]byte, error) {
	switch s.typ {
	case stringType:
		return appendString(out, s.text), nil
	case floatType:
		number, err := json.Marshal(s.float)
		return append(out, number...), err
	}
	return append(out, s.text...), nil
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // only invalid UTF-8 fails, and that is replaced
	return out
}
