package bfcl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tcserve/chat"
)

// check says what is wrong with arguments, given a function's parameters and, for each of them, the
// list of accepted values. An empty string in a list lets the argument be left out.
func check(parameters, accepted, arguments chat.JSON) error {
	for _, name := range parameters.Get("required").Items() {
		if arguments.Get(name.Text()).IsZero() {
			return fmt.Errorf("%s is missing", name.Text())
		}
	}
	for _, m := range arguments.Members() {
		parameter, choices := parameters.Get("properties").Get(m.Key), accepted.Get(m.Key)
		switch {
		case parameter.IsZero() || choices.IsZero():
			return fmt.Errorf("%s should not be given", m.Key)
		case !accepts(parameter, choices.Items(), m.Value):
			return fmt.Errorf("%s is %s, and should be one of %s", m.Key, m.Value.Spaced(), choices.Spaced())
		}
	}
	if m, ok := missing(accepted, arguments); ok {
		return fmt.Errorf("%s is missing, and should be one of %s", m.Key, m.Value.Spaced())
	}
	return nil
}

func missing(accepted, object chat.JSON) (chat.Member, bool) {
	for _, m := range accepted.Members() {
		if object.Get(m.Key).IsZero() && !slices.ContainsFunc(m.Value.Items(), isBlank) {
			return m, true
		}
	}
	return chat.Member{}, false
}

func isBlank(value chat.JSON) bool { return value.Kind() == chat.String && value.Text() == "" }

// typeOf tells integers from floats by their spelling, as Python does.
func typeOf(value chat.JSON) string {
	switch {
	case value.Kind() != chat.Number:
		return value.Kind().String()
	case strings.ContainsAny(value.Text(), ".eE"):
		return "number"
	}
	return "integer"
}

func declaredType(parameter chat.JSON) string {
	name := parameter.Get("type").Text()
	if translated, ok := jsonTypes[name]; ok {
		return translated
	}
	return name
}

// answerType is the type of the first choice. Where that is not the declared one, the answer stands
// for a variable, and a value may have either type.
func answerType(choices []chat.JSON, declared string) string {
	if i := slices.IndexFunc(choices, func(c chat.JSON) bool { return !isBlank(c) }); i >= 0 {
		return typeOf(choices[i])
	}
	return declared
}

func accepts(parameter chat.JSON, choices []chat.JSON, value chat.JSON) bool {
	declared, itemType, given := declaredType(parameter), declaredType(parameter.Get("items")), typeOf(value)
	answered := answerType(choices, declared)
	if declared == "number" && given == "integer" { // Only here, and not for an item of a list.
		given = declared
	}
	itemsFit := declared != "array" || slices.ContainsFunc(choices, func(choice chat.JSON) bool {
		return choice.Kind() != chat.Array || !slices.ContainsFunc(value.Items(), func(item chat.JSON) bool {
			return typeOf(item) != itemType && typeOf(item) != answerType(choice.Items(), itemType)
		})
	})
	same := equal
	switch {
	case given != declared && given != answered, given == declared && !itemsFit:
		return false
	case answered != declared:
	case declared == "object":
		same = fitsObject
	case declared == "array" && itemType == "object":
		same = itemwise(fitsObject)
	case declared == "array":
		same = itemwise(alike)
	default:
		same = alike
	}
	return slices.ContainsFunc(choices, func(choice chat.JSON) bool { return same(choice, value) })
}

// itemwise compares lists in order. A blank choice counts as an empty list.
func itemwise(same func(choice, value chat.JSON) bool) func(choice, value chat.JSON) bool {
	return func(choice, value chat.JSON) bool {
		return (choice.Kind() == chat.Array || isBlank(choice)) && slices.EqualFunc(choice.Items(), value.Items(), same)
	}
}

// fitsObject takes a choice that lists the accepted values of each member.
func fitsObject(choice, value chat.JSON) bool {
	_, lacking := missing(choice, value)
	return choice.Kind() == chat.Object && value.Kind() == chat.Object && !lacking && !slices.ContainsFunc(value.Members(), func(m chat.Member) bool {
		return !slices.ContainsFunc(choice.Get(m.Key).Items(), func(c chat.JSON) bool { return alike(c, m.Value) })
	})
}

var unpunctuate = strings.NewReplacer(" ", "", ",", "", ".", "", "/", "", "-", "", "_", "", "*", "", "^", "", "'", `"`)

// alike is equal, but two strings may differ in case, spaces and some punctuation.
func alike(a, b chat.JSON) bool {
	if a.Kind() == chat.String && b.Kind() == chat.String {
		return strings.EqualFold(unpunctuate.Replace(a.Text()), unpunctuate.Replace(b.Text()))
	}
	return equal(a, b)
}

// equal is Python's ==, for which 1, 1.0 and true are the same.
func equal(a, b chat.JSON) bool {
	x, aIsNumber := number(a)
	y, bIsNumber := number(b)
	switch {
	case aIsNumber && bIsNumber && (typeOf(a) != "integer" || typeOf(b) != "integer"):
		return x == y
	case a.Kind() != b.Kind() || a.Text() != b.Text() || len(a.Members()) != len(b.Members()):
		return false
	}
	return slices.EqualFunc(a.Items(), b.Items(), equal) &&
		!slices.ContainsFunc(a.Members(), func(m chat.Member) bool { return !equal(m.Value, b.Get(m.Key)) })
}

func number(value chat.JSON) (float64, bool) {
	if value.IsTrue() {
		return 1, true
	}
	n, err := strconv.ParseFloat(value.Text(), 64)
	return n, value.Kind() == chat.Bool || value.Kind() == chat.Number && err == nil
}
