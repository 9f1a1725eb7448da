package schema

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/grammar/schema/number"
)

// A draft is a version of JSON Schema. A document that declares none may mix them all.
type draft int

const (
	undeclared draft = 0
	draft4     draft = 4
	draft6     draft = 6
	draft7     draft = 7
	draft2019  draft = 2019
	draft2020  draft = 2020
)

func draftOf(doc chat.JSON) draft {
	uri := doc.Get("$schema").Text()
	for name, d := range map[string]draft{"draft-04": draft4, "draft-06": draft6, "draft-07": draft7, "2019-09": draft2019, "2020-12": draft2020} {
		if strings.Contains(uri, name) {
			return d
		}
	}
	return undeclared
}

// hidesSiblings reports whether $ref overrides the keywords beside it.
func (d draft) hidesSiblings() bool { return d != undeclared && d < draft2019 }

// An argument is what a keyword takes. It is worded for an error message.
type argument string

const (
	aSchema    argument = "a schema"
	aList      argument = "a list of schemas"
	aMap       argument = "an object of schemas"
	aTypeList  argument = "a type name or a list of them"
	aNameList  argument = "a list of strings"
	aValueList argument = "a list"
	aValue     argument = "a value"
	aString    argument = "a string"
	aBoolean   argument = "a boolean"
	aCount     argument = "a whole number, not negative"
	aNumber    argument = "a number in the range of float64"
	aDivisor   argument = "a positive number"
)

type keyword struct {
	takes      argument
	concerns   TypeSet
	since      draft
	structural bool // It holds without [Options.Strict].
}

// keywords lists what constrains a value. Any other key is an annotation.
var keywords = map[string]keyword{
	"$ref":          {aString, AnyType, draft4, true},
	"$dynamicRef":   {aString, AnyType, draft2020, true},
	"$recursiveRef": {aString, AnyType, draft2019, true},
	"type":          {aTypeList, AnyType, draft4, true},
	"nullable":      {aBoolean, AnyType, draft4, true},
	"enum":          {aValueList, AnyType, draft4, true},
	"const":         {aValue, AnyType, draft6, true},
	"allOf":         {aList, AnyType, draft4, true},
	"anyOf":         {aList, AnyType, draft4, true},
	"oneOf":         {aList, AnyType, draft4, true},
	"not":           {aSchema, AnyType, draft4, false},
	"if":            {aSchema, AnyType, draft7, false},
	"then":          {aSchema, AnyType, draft7, false},
	"else":          {aSchema, AnyType, draft7, false},

	"minimum":          {aNumber, numeric, draft4, false},
	"maximum":          {aNumber, numeric, draft4, false},
	"exclusiveMinimum": {aNumber, numeric, draft4, false},
	"exclusiveMaximum": {aNumber, numeric, draft4, false},
	"multipleOf":       {aDivisor, numeric, draft4, false},

	"minLength": {aCount, String, draft4, false},
	"maxLength": {aCount, String, draft4, false},
	"pattern":   {aString, String, draft4, false},
	"format":    {aString, String, draft4, false},

	"prefixItems":      {aList, Array, draft2020, true},
	"items":            {aSchema, Array, draft4, true},
	"minItems":         {aCount, Array, draft4, false},
	"maxItems":         {aCount, Array, draft4, false},
	"uniqueItems":      {aBoolean, Array, draft4, false},
	"contains":         {aSchema, Array, draft6, false},
	"minContains":      {aCount, Array, draft2019, false},
	"maxContains":      {aCount, Array, draft2019, false},
	"unevaluatedItems": {aSchema, Array, draft2019, true},

	"properties":            {aMap, ObjectType, draft4, true},
	"patternProperties":     {aMap, ObjectType, draft4, true},
	"additionalProperties":  {aSchema, ObjectType, draft4, true},
	"unevaluatedProperties": {aSchema, ObjectType, draft2019, true},
	"required":              {aNameList, ObjectType, draft4, true},
	"propertyNames":         {aSchema, ObjectType, draft6, false},
	"minProperties":         {aCount, ObjectType, draft4, false},
	"maxProperties":         {aCount, ObjectType, draft4, false},
	"dependencies":          {aMap, ObjectType, draft4, false},
	"dependentRequired":     {aMap, ObjectType, draft2019, false},
	"dependentSchemas":      {aMap, ObjectType, draft2019, false},
}

func isSchema(v chat.JSON) bool { return v.Kind() == chat.Object || v.Kind() == chat.Bool }

func isNameList(v chat.JSON) bool {
	return v.Kind() == chat.Array && !slices.ContainsFunc(v.Items(), func(name chat.JSON) bool { return name.Kind() != chat.String })
}

func numberIn(v chat.JSON) (*big.Rat, bool) {
	if v.Kind() != chat.Number {
		return nil, false
	}
	return number.Parse(v.Text())
}

func (a argument) fits(v chat.JSON) bool {
	switch a {
	case aSchema:
		return isSchema(v)
	case aList, aValueList:
		return v.Kind() == chat.Array
	case aMap:
		return v.Kind() == chat.Object
	case aTypeList:
		return typesIn(v) != 0
	case aNameList:
		return isNameList(v)
	case aString:
		return v.Kind() == chat.String
	case aBoolean:
		return v.Kind() == chat.Bool
	case aValue:
		return true
	default:
		x, ok := numberIn(v)
		return ok && (a == aNumber || a == aDivisor && x.Sign() > 0 || a == aCount && x.IsInt() && x.Sign() >= 0)
	}
}

// complaint says why v does not fit.
func (a argument) complaint(v chat.JSON) string {
	if v.Kind() == chat.String {
		return fmt.Sprintf("it must be %s, not the string %.40q", a, v.Text())
	}
	return "it must be " + string(a)
}

// isIdle reports whether a keyword's value constrains nothing, or is a known way to say nothing:
// null, PHP's [] for an empty object, or the booleans of drafts 3 and 4.
func (a argument) isIdle(v chat.JSON) bool {
	switch v.Kind() {
	case chat.Null:
		return a != aValue
	case chat.Array:
		return len(v.Items()) == 0 && (a == aSchema || a == aList)
	case chat.Bool:
		return a == aNameList || a == aNumber || a == aBoolean && !v.IsTrue()
	default:
		return false
	}
}

// typesIn returns the types that the keyword type names, or none if one is unknown.
func typesIn(v chat.JSON) TypeSet {
	types := typeNames[strings.ToLower(v.Text())]
	for _, name := range v.Items() {
		named := typeNames[strings.ToLower(name.Text())]
		if named == 0 {
			return 0
		}
		types |= named
	}
	return types
}

// A clause is a keyword in a subschema, under the name that draft 2020-12 gives its meaning.
type clause struct {
	name string
	keyword
	*place
	faulty bool // Its value is not what the keyword takes.
}

// clauses returns the keywords at p that mean something in the document's draft.
func (d *document) clauses(p *place) []clause {
	inside := p.inside()
	clauses := make([]clause, 0, len(inside))
	for i := range inside {
		at := &inside[i]
		name := modernName(at.key, p.value)
		k, known := keywords[name]
		if !known || k.takes.isIdle(at.value) || d.draft != undeclared && d.draft < k.since && name == at.key {
			continue
		}
		if k.takes == aMap && at.value.Kind() == chat.Array && len(at.value.Items()) == 0 {
			at = at.standIn(chat.NewObject())
		}
		c := clause{name, k, at, !k.takes.fits(at.value)}
		if name == "$ref" && d.draft.hidesSiblings() {
			return []clause{c}
		}
		clauses = append(clauses, c)
	}
	return clauses
}

func modernName(key string, schema chat.JSON) string {
	switch {
	case key == "items" && schema.Get("items").Kind() == chat.Array:
		return "prefixItems"
	case key == "additionalItems" && schema.Get("items").Kind() == chat.Array:
		return "items"
	case key == "minimum" && schema.Get("exclusiveMinimum").IsTrue():
		return "exclusiveMinimum"
	case key == "maximum" && schema.Get("exclusiveMaximum").IsTrue():
		return "exclusiveMaximum"
	}
	return key
}
