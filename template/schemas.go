package template

import (
	"slices"
	"strings"

	"tcserve/chat"
)

// These rewrites are for templates that walk a tool's schema and fail on what they do not
// expect. They change what the prompt shows, never what the grammar enforces.

// eased lists the rewrites, from the mildest.
var eased = []func(*chat.Tool){
	func(t *chat.Tool) { t.Parameters = completeSchema(t.Parameters) },
	func(t *chat.Tool) { t.Parameters = flattenSchema(t.Parameters) },
	func(t *chat.Tool) {
		t.Description = paragraphs(t.Description, "Arguments: "+completeSchema(t.Parameters).Spaced())
		t.Parameters = completeSchema(chat.JSON{})
	},
}

func (c Conversation) withTools(rewrite func(*chat.Tool)) Conversation {
	c.Tools = slices.Clone(c.Tools)
	for i := range c.Tools {
		rewrite(&c.Tools[i])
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
