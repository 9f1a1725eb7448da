package gemini

import (
	"regexp"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// schemaOf returns whichever of a schema's two spellings was sent. Clients mix them up, so both
// need translating.
func schemaOf(owner wire.Field, jsonSchema, openAPI string) wire.Field {
	return owner.FirstOf(jsonSchema, underscored(jsonSchema), openAPI, underscored(openAPI))
}

// The keywords that need more than copying.
var (
	holdsSchemas = []string{"items", "prefixItems", "additionalProperties", "propertyNames", "contains", "anyOf", "oneOf", "allOf", "not", "if", "then", "else"}
	namesSchemas = []string{"properties", "patternProperties", "$defs", "defs", "definitions"}
	holdsCount   = []string{"minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"}
	barsNull     = []string{"$ref", "oneOf", "allOf", "const"} // Whatever the type beside them allows.
)

// translate turns Google's form of OpenAPI into JSON Schema, and leaves JSON Schema as it is.
func translate(schema chat.JSON) chat.JSON {
	if schema.Kind() != chat.Object {
		return schema
	}
	var members []chat.Member
	for _, m := range schema.Members() {
		if key := keyword(m); schema.Get(key).IsZero() {
			m.Key = key
		}
		switch {
		case m.Key == "nullable" || m.Key == "propertyOrdering" || m.Key == "property_ordering",
			m.Key == "type" && (m.Value.Text() == "TYPE_UNSPECIFIED" || isMistypedUnion(schema)):
			continue
		case m.Key == "type":
			m.Value = mapItems(m.Value, lowerCase)
		case m.Key == "enum" && hasType(schema, "integer", "number", "boolean"):
			m.Value = mapItems(m.Value, unquote)
		case slices.Contains(holdsCount, m.Key):
			m.Value = unquote(m.Value)
		case slices.Contains(holdsSchemas, m.Key):
			m.Value = mapItems(m.Value, translate)
		case slices.Contains(namesSchemas, m.Key) && m.Value.Kind() == chat.Object:
			m.Value = translateNamed(m.Value, slices.Concat(schema.Get("propertyOrdering").Items(), schema.Get("property_ordering").Items()))
		}
		members = append(members, m)
	}
	if schema.Get("nullable").IsTrue() {
		return orNull(chat.NewObject(members...))
	}
	return chat.NewObject(members...)
}

// keyword returns JSON Schema's spelling of a member's key.
func keyword(m chat.Member) string {
	switch key := camelCase(m.Key); {
	case m.Key == "ref" && m.Value.Kind() == chat.String:
		return "$ref"
	case m.Key == underscored(key) && (slices.Contains(holdsSchemas, key) || slices.Contains(holdsCount, key)):
		return key
	default:
		return m.Key
	}
}

// isMistypedUnion recognises a union from Google's Python SDK, which calls even int | str an OBJECT.
func isMistypedUnion(schema chat.JSON) bool {
	branches := slices.Concat(schema.Get("anyOf").Items(), schema.Get("any_of").Items())
	return schema.Get("type").Text() == "OBJECT" && slices.ContainsFunc(branches, func(branch chat.JSON) bool {
		return hasType(branch, "string", "integer", "number", "boolean", "array")
	})
}

// translateNamed puts the names that the order lists first.
func translateNamed(named chat.JSON, order []chat.JSON) chat.JSON {
	ranks := map[string]int{}
	for i, name := range order {
		ranks[name.Text()] = i - len(order)
	}
	members := slices.Clone(named.Members())
	for i := range members {
		members[i].Value = translate(members[i].Value)
	}
	slices.SortStableFunc(members, func(a, b chat.Member) int { return ranks[a.Key] - ranks[b.Key] })
	return chat.NewObject(members...)
}

// orNull says it in plain JSON Schema where it can, since models know that best.
func orNull(schema chat.JSON) chat.JSON {
	if slices.ContainsFunc(barsNull, func(key string) bool { return !schema.Get(key).IsZero() }) {
		return schema.With("nullable", chat.NewBool(true))
	}
	null := chat.NewString("null")
	if kind := schema.Get("type"); kind.Kind() == chat.String && kind.Text() != "null" {
		schema = schema.With("type", chat.NewArray(kind, null))
	}
	for key, last := range map[string]chat.JSON{"enum": chat.NewNull(), "anyOf": chat.NewObject().With("type", null)} {
		if list := schema.Get(key); list.Kind() == chat.Array {
			schema = schema.With(key, chat.NewArray(append(slices.Clone(list.Items()), last)...))
		}
	}
	return schema
}

// mapItems changes each item of an array, or any other value itself.
func mapItems(value chat.JSON, change func(chat.JSON) chat.JSON) chat.JSON {
	if value.Kind() != chat.Array {
		return change(value)
	}
	items := make([]chat.JSON, len(value.Items()))
	for i, item := range value.Items() {
		items[i] = change(item)
	}
	return chat.NewArray(items...)
}

func lowerCase(name chat.JSON) chat.JSON {
	if name.Kind() != chat.String {
		return name
	}
	return chat.NewString(strings.ToLower(name.Text()))
}

func hasType(schema chat.JSON, names ...string) bool {
	return slices.Contains(names, strings.ToLower(schema.Get("type").Text()))
}

// unquote reads a number or a boolean that protocol buffers wrote as a string.
func unquote(value chat.JSON) chat.JSON {
	switch spelling := value.Text(); {
	case number.MatchString(spelling):
		return chat.NewNumber(spelling)
	case spelling == "true" || spelling == "false":
		return chat.NewBool(spelling == "true")
	default:
		return value
	}
}

var number = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)
