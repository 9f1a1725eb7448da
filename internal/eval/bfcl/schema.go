package bfcl

import (
	"strings"

	"tcserve/chat"
)

// jsonTypes has the names that differ from JSON Schema's. BFCL itself treats "any" as a string.
var jsonTypes = map[string]string{"dict": "object", "float": "number", "tuple": "array", "any": "string"}

// jsonSchema translates BFCL's description of a value.
func jsonSchema(described chat.JSON) chat.JSON {
	var members []chat.Member
	for _, m := range described.Members() {
		switch m.Key {
		case "type":
			if name, ok := jsonTypes[m.Value.Text()]; ok {
				m.Value = chat.NewString(name)
			}
		case "items":
			m.Value = jsonSchema(m.Value)
			if enum := described.Get("enum"); !enum.IsZero() {
				m.Value = m.Value.With("enum", enum)
			}
		case "properties":
			var properties []chat.Member
			for _, p := range m.Value.Members() {
				properties = append(properties, chat.Member{Key: p.Key, Value: jsonSchema(p.Value)})
			}
			m.Value = chat.NewObject(properties...)
		case "enum":
			m.Value = enumOf(m.Value, described.Get("type").Text())
		}
		if !m.Value.IsZero() {
			members = append(members, m)
		}
	}
	return chat.NewObject(members...)
}

// enumOf mends the enums that no value could meet: those that spell numbers or booleans as strings,
// and those of arrays, which are meant for the items. It returns nothing for one that must go.
func enumOf(enum chat.JSON, kind string) chat.JSON {
	switch kind {
	case "array":
		return chat.JSON{}
	case "integer", "float", "boolean":
		var values []chat.JSON
		for _, item := range enum.Items() {
			if value, err := chat.ParseJSON(strings.ToLower(item.Text())); err == nil {
				values = append(values, value)
			}
		}
		if values == nil {
			return chat.JSON{}
		}
		return chat.NewArray(values...)
	}
	return enum
}
