package schema

import "strings"

// A TypeSet is a set of JSON types.
type TypeSet uint8

// The types. Number stands for the numbers that are not integers.
const (
	Null TypeSet = 1 << iota
	Boolean
	Integer
	Number
	String
	Array
	ObjectType

	AnyType = ObjectType<<1 - 1
	numeric = Integer | Number
)

// Has reports whether the set has any of the given types.
func (t TypeSet) Has(types TypeSet) bool { return t&types != 0 }

// names returns the set as the keyword type lists it.
func (t TypeSet) names() []string {
	var names []string
	for i, name := range []string{"null", "boolean", "integer", "number", "string", "array", "object"} {
		if t.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

func (t TypeSet) String() string { return strings.Join(t.names(), " or ") }

// typeNames holds the standard's names, and Python's, which hand-written tools use.
var typeNames = map[string]TypeSet{
	"null": Null, "boolean": Boolean, "integer": Integer, "number": numeric,
	"string": String, "array": Array, "object": ObjectType,

	"none": Null, "bool": Boolean, "int": Integer, "float": numeric,
	"str": String, "list": Array, "tuple": Array, "dict": ObjectType, "any": AnyType,
}
