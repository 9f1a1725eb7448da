package template

import (
	"slices"
	"strings"

	"tcserve/chat"
)

// These rewrites are for templates that walk a tool's schema and fail on what they do not
// expect. They change what the prompt shows, never what the grammar enforces.

func (c Conversation) withSchemas(rewrite func(chat.JSON) chat.JSON) Conversation {
	c.Tools = slices.Clone(c.Tools)
	for i := range c.Tools {
		c.Tools[i].Parameters = rewrite(c.Tools[i].Parameters)
	}
	return c
}

// completeSchema spells out the keywords that a schema of arguments may leave unsaid.
func completeSchema(schema chat.JSON) chat.JSON {
	for _, m := range []chat.Member{member("type", "object"), {Key: "properties", Value: chat.NewObject()}, {Key: "required", Value: chat.NewArray()}} {
		if schema.Get(m.Key).Kind() != m.Value.Kind() {
			schema = schema.With(m.Key, m.Value)
		}
	}
	return schema
}

// flattenSchema leaves each argument one type and a description, which quotes the rest.
func flattenSchema(schema chat.JSON) chat.JSON {
	schema = completeSchema(schema)
	properties := slices.Clone(schema.Get("properties").Members())
	for i := range properties {
		properties[i].Value = flattenProperty(properties[i].Value)
	}
	return schema.With("properties", chat.NewObject(properties...))
}

func flattenProperty(schema chat.JSON) chat.JSON {
	description := schema.Get("description").Text()
	rest := slices.DeleteFunc(slices.Clone(schema.Members()), func(m chat.Member) bool {
		return m.Key == "description" || m.Key == "type" && m.Value.Kind() == chat.String
	})
	if len(rest) > 0 {
		description = strings.TrimSpace(description + " Schema: " + chat.NewObject(rest...).Spaced())
	}
	return chat.NewObject(member("type", firstType(schema)), member("description", description))
}

// firstType returns the first type other than null that a schema or its alternatives name.
func firstType(schema chat.JSON) string {
	for _, s := range slices.Concat([]chat.JSON{schema}, schema.Get("anyOf").Items(), schema.Get("oneOf").Items()) {
		for _, name := range append([]chat.JSON{s.Get("type")}, s.Get("type").Items()...) {
			if name.Kind() == chat.String && name.Text() != "null" {
				return name.Text()
			}
		}
	}
	return "any"
}
