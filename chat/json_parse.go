package chat

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxJSONDepth bounds the nesting of a value, and so the stack of all code that walks one.
// The deepest schemas in real use nest about 50 levels.
const MaxJSONDepth = 256

// Lenient reads JSON as Python and JavaScript do: the last of a repeated key wins, and
// half a surrogate pair, which clients leave when they cut a tool's output, becomes U+FFFD.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// ParseJSON reads exactly one value.
func ParseJSON(text string) (JSON, error) {
	var j JSON
	err := json.Unmarshal([]byte(text), &j, Lenient)
	return j, err
}

// MustParseJSON is [ParseJSON] for constants.
func MustParseJSON(text string) JSON {
	j, err := ParseJSON(text)
	if err != nil {
		panic(err)
	}
	return j
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (j *JSON) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.StackDepth() > MaxJSONDepth {
		return fmt.Errorf("nested more than %d levels deep", MaxJSONDepth)
	}
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '[':
		return j.readItems(in)
	case '{':
		return j.readMembers(in)
	case '"':
		*j = NewString(token.String())
	case '0':
		*j = NewNumber(token.String())
	case 'n':
		*j = NewNull()
	default:
		*j = NewBool(token.Bool())
	}
	return nil
}

func (j *JSON) readItems(in *jsontext.Decoder) error {
	*j = NewArray()
	for in.PeekKind() != ']' {
		var item JSON
		if err := item.UnmarshalJSONFrom(in); err != nil {
			return err
		}
		j.items = append(j.items, item)
	}
	_, err := in.ReadToken()
	return err
}

func (j *JSON) readMembers(in *jsontext.Decoder) error {
	*j = NewObject()
	places := map[string]int{}
	for in.PeekKind() != '}' {
		token, err := in.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		i, repeated := places[key]
		if !repeated {
			i = len(j.members)
			places[key] = i
			j.members = append(j.members, Member{Key: key})
		}
		if err := j.members[i].Value.UnmarshalJSONFrom(in); err != nil {
			return err
		}
	}
	_, err := in.ReadToken()
	return err
}
