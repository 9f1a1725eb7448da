package guard

import (
	"regexp"
	"slices"
	"strings"

	"tcserve/chat"
)

var wholeDecimal = regexp.MustCompile(`^-?\d+\.0+$`)

// A normaliser respells values as a schema wants them. It never guesses, and drops nothing but a
// null that stands for an argument left out.
type normaliser struct{ root chat.JSON }

func (n normaliser) value(value, schema chat.JSON) chat.JSON {
	choices := n.choices(schema)
	var types []string
	var constants []chat.JSON
	for _, choice := range choices {
		types = append(types, typesOf(choice)...)
		constants = append(constants, choice.Get("enum").Items()...)
	}
	value = matchConstant(convert(value, types), constants)
	for _, choice := range choices {
		switch {
		case value.Kind() == chat.Object && !choice.Get("properties").IsZero():
			return n.object(value, choice)
		case value.Kind() == chat.Array && !choice.Get("items").IsZero():
			items := make([]chat.JSON, len(value.Items()))
			for i, item := range value.Items() {
				items[i] = n.value(item, choice.Get("items"))
			}
			return chat.NewArray(items...)
		}
	}
	return value
}

// choices returns a schema and its alternatives, each past one local reference.
func (n normaliser) choices(schema chat.JSON) []chat.JSON {
	schema = n.resolve(schema)
	choices := slices.Concat([]chat.JSON{schema}, schema.Get("anyOf").Items(), schema.Get("oneOf").Items())
	for i := range choices {
		choices[i] = n.resolve(choices[i])
	}
	return choices
}

func (n normaliser) resolve(schema chat.JSON) chat.JSON {
	pointer, ok := strings.CutPrefix(schema.Get("$ref").Text(), "#/")
	if !ok {
		return schema
	}
	target := n.root
	for key := range strings.SplitSeq(pointer, "/") {
		target = target.Get(key)
	}
	return target
}

func (n normaliser) object(value, schema chat.JSON) chat.JSON {
	var members []chat.Member
	for _, m := range value.Members() {
		property := schema.Get("properties").Get(m.Key)
		required := slices.ContainsFunc(schema.Get("required").Items(), func(name chat.JSON) bool { return name.Text() == m.Key })
		nullable := slices.ContainsFunc(n.choices(property), func(c chat.JSON) bool { return slices.Contains(typesOf(c), "null") })
		if m.Value.Kind() != chat.Null || required || nullable {
			members = append(members, chat.Member{Key: m.Key, Value: n.value(m.Value, property)})
		}
	}
	return chat.NewObject(members...)
}

func typesOf(schema chat.JSON) (types []string) {
	declared := schema.Get("type")
	if declared.Kind() == chat.String {
		return []string{declared.Text()}
	}
	for _, item := range declared.Items() {
		types = append(types, item.Text())
	}
	return types
}

func hasType(value chat.JSON, types []string) bool {
	return slices.Contains(types, value.Kind().String()) || value.Kind() == chat.Number && slices.Contains(types, "integer")
}

// convert takes quotes off a value that should have none, and puts them on a number that should.
func convert(value chat.JSON, types []string) chat.JSON {
	switch {
	case hasType(value, types):
	case value.Kind() == chat.String:
		text := strings.TrimSpace(value.Text())
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			text = strings.ToLower(text)
		}
		if wholeDecimal.MatchString(text) && !slices.Contains(types, "number") {
			text, _, _ = strings.Cut(text, ".")
		}
		if inner, err := chat.ParseJSON(text); err == nil && hasType(inner, types) {
			return inner
		}
	case value.Kind() == chat.Number && slices.Contains(types, "string"):
		return chat.NewString(value.Text())
	}
	return value
}

// matchConstant returns the only one of an enum's strings that differs from the value just in case.
func matchConstant(value chat.JSON, constants []chat.JSON) chat.JSON {
	matches := slices.DeleteFunc(constants, func(c chat.JSON) bool {
		return c.Kind() != chat.String || !strings.EqualFold(c.Text(), strings.TrimSpace(value.Text()))
	})
	if value.Kind() == chat.String && len(matches) == 1 {
		return matches[0]
	}
	return value
}
