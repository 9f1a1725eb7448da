package chat

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is the type of a JSON value.
type Kind uint8

// The kinds of JSON value. Absent is the zero value's: a field that was not sent.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"absent", "null", "boolean", "number", "string", "array", "object"}[k]
}

// JSON is an immutable JSON value that keeps the order of members and the spelling of numbers,
// so that the same request always gives the same prompt. Asking a value for what its kind
// does not have returns a zero result.
type JSON struct {
	kind    Kind
	text    string
	items   []JSON
	members []Member
}

// A Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value JSON
}

// NewNull returns null.
func NewNull() JSON { return JSON{kind: Null, text: "null"} }

// NewBool returns true or false.
func NewBool(b bool) JSON {
	if b {
		return JSON{kind: Bool, text: "true"}
	}
	return JSON{kind: Bool, text: "false"}
}

// NewNumber returns the number with the given spelling, which must be valid JSON.
func NewNumber(spelling string) JSON { return JSON{kind: Number, text: spelling} }

// NewString returns a string.
func NewString(s string) JSON { return JSON{kind: String, text: s} }

// NewArray returns an array.
func NewArray(items ...JSON) JSON { return JSON{kind: Array, items: items} }

// NewObject returns an object. The keys must differ.
func NewObject(members ...Member) JSON { return JSON{kind: Object, members: members} }

// Kind returns the value's type.
func (j JSON) Kind() Kind { return j.kind }

// Text returns a string's content, or the spelling of a number, a boolean or null.
func (j JSON) Text() string { return j.text }

// IsTrue reports whether the value is the boolean true.
func (j JSON) IsTrue() bool { return j.kind == Bool && j.text == "true" }

// Items returns an array's items, which the caller must not change.
func (j JSON) Items() []JSON { return j.items }

// Members returns an object's members in order, which the caller must not change.
func (j JSON) Members() []Member { return j.members }

// Get returns the value of an object's key, or an absent value.
func (j JSON) Get(key string) JSON {
	if i := j.index(key); i >= 0 {
		return j.members[i].Value
	}
	return JSON{}
}

// With returns a copy of an object in which key has the given value.
func (j JSON) With(key string, value JSON) JSON {
	members := slices.Clone(j.members)
	if i := j.index(key); i >= 0 {
		members[i].Value = value
	} else {
		members = append(members, Member{key, value})
	}
	return NewObject(members...)
}

func (j JSON) index(key string) int {
	for i := range j.members {
		if j.members[i].Key == key {
			return i
		}
	}
	return -1
}

// IsZero reports whether the value is absent.
func (j JSON) IsZero() bool { return j.kind == Absent }

// String returns the value as compact JSON. An absent value is written as null.
func (j JSON) String() string {
	text, _ := json.Marshal(j, Lenient) // Lenient leaves nothing to refuse.
	return string(text)
}

// Spaced returns the value as templates print JSON, with a space after each comma and colon.
func (j JSON) Spaced() string {
	text, _ := json.Marshal(j, Lenient, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	return string(text)
}

// MarshalJSONTo implements [json.MarshalerTo].
func (j JSON) MarshalJSONTo(out *jsontext.Encoder) error {
	switch j.kind {
	case Absent:
		return out.WriteToken(jsontext.Null)
	case String:
		return out.WriteToken(jsontext.String(j.text))
	case Array:
		return json.MarshalEncode(out, j.items)
	case Object:
		return j.marshalMembers(out)
	default:
		return out.WriteValue(jsontext.Value(j.text))
	}
}

func (j JSON) marshalMembers(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, m := range j.members {
		if err := out.WriteToken(jsontext.String(m.Key)); err != nil {
			return err
		}
		if err := m.Value.MarshalJSONTo(out); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndObject)
}
