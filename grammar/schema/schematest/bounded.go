// Package schematest makes random schemas for tests.
package schematest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"tcserve/chat"
)

// Bounded returns the parameters of a strict tool. Its grammar is exact and its values are short:
// every string, array and object in it has a limit, so that even a model of pure noise finishes a
// call in a few hundred tokens. It uses only what all mainstream validators agree on.
func Bounded(rng *rand.Rand) chat.JSON {
	g := generator{rng: rng}
	root := g.object(1+rng.IntN(4), 2)
	if len(g.defs) > 0 {
		root += `, "$defs": {` + strings.Join(g.defs, ", ") + `}`
	}
	return chat.MustParseJSON("{" + root + "}")
}

// A generator's methods return the members of a schema, without its braces.
type generator struct {
	rng  *rand.Rand
	defs []string
}

func (g *generator) pick(choices ...string) string { return choices[g.rng.IntN(len(choices))] }

// some returns n different choices.
func (g *generator) some(n int, choices ...string) []string {
	g.rng.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return choices[:n]
}

func (g *generator) object(size, depth int) string {
	var properties, required []string
	for i, name := range g.some(size, "id", "name", "names", "city", "limit", "offset", "when", "tags", "userId", "userName", "max_depth", "도시") {
		properties = append(properties, fmt.Sprintf(`%q: {%s}`, name, g.value(depth)))
		if i == 0 || g.rng.IntN(3) > 0 {
			required = append(required, `"`+name+`"`)
		}
	}
	return fmt.Sprintf(`"type": "object", "properties": {%s}, "required": [%s], "additionalProperties": false`,
		strings.Join(properties, ", "), strings.Join(required, ", "))
}

func (g *generator) value(depth int) string {
	if depth == 0 {
		return g.scalar()
	}
	switch g.rng.IntN(14) {
	case 0:
		return g.object(1+g.rng.IntN(2), depth-1)
	case 1:
		return fmt.Sprintf(`"type": "array", "items": {%s}, "minItems": %d, "maxItems": 2`, g.value(depth-1), g.rng.IntN(3))
	case 2:
		return fmt.Sprintf(`"type": "array", "items": {%s}, "uniqueItems": true, "minItems": %d`, g.enum(), g.rng.IntN(3))
	case 3:
		return fmt.Sprintf(`"type": "array", "prefixItems": [{%s}, {%s}], "items": false, "minItems": 2`, g.scalar(), g.scalar())
	case 4:
		return fmt.Sprintf(`"anyOf": [{%s}, {%s}]`, g.value(depth-1), g.pick(`"type": "null"`, g.scalar()))
	case 5:
		return fmt.Sprintf(`"oneOf": [{%s}, {%s}]`, g.variant("add"), g.variant("remove"))
	case 6:
		target := g.value(depth - 1)
		g.defs = append(g.defs, fmt.Sprintf(`"Type%d": {%s}`, len(g.defs), target))
		return fmt.Sprintf(`"$ref": "#/$defs/Type%d"`, len(g.defs)-1)
	default:
		return g.scalar()
	}
}

func (g *generator) variant(kind string) string {
	return fmt.Sprintf(`"type": "object", "properties": {"kind": {"const": %q}, "value": {%s}}, "required": ["kind"], "additionalProperties": false`, kind, g.scalar())
}

func (g *generator) scalar() string {
	lo := g.rng.IntN(200) - 100
	switch g.rng.IntN(9) {
	case 0:
		return g.enum()
	case 1:
		return g.pick(`"type": "boolean"`, `"type": ["boolean", "null"]`, `"type": "integer"`, `"type": "number"`)
	case 2:
		return fmt.Sprintf(`"type": "integer", "minimum": %d, "maximum": %d`, lo, lo+g.rng.IntN(5000))
	case 3:
		return fmt.Sprintf(`"type": "number", %q: %d.25, %q: %d`, g.pick("minimum", "exclusiveMinimum"), lo, g.pick("maximum", "exclusiveMaximum"), lo+1+g.rng.IntN(50))
	case 4:
		return fmt.Sprintf(`"type": %s, "minimum": %d, "maximum": %d`, g.pick(
			`"integer", "multipleOf": 7`, `"integer", "multipleOf": 10`, `"number", "multipleOf": 0.25`), lo, lo+10+g.rng.IntN(2000))
	case 5:
		return `"type": "string", ` + g.pattern()
	case 6:
		return `"type": "string", "format": ` + g.pick(
			`"date"`, `"time"`, `"date-time"`, `"uuid"`, `"ipv4"`, `"ipv6"`, `"email", "maxLength": 20`, `"uri", "maxLength": 20`, `"hostname", "maxLength": 16`)
	default:
		least := g.rng.IntN(4)
		return fmt.Sprintf(`"type": "string", "minLength": %d, "maxLength": %d`, least, least+1+g.rng.IntN(12))
	}
}

func (g *generator) pattern() string {
	return g.pick(
		`"pattern": "^[A-Z]{3}-\\d{2,4}$"`,
		`"pattern": "^#[0-9a-f]{6}$"`,
		`"pattern": "^(GET|POST) /\\w{1,8}$"`,
		`"pattern": "^v\\d{1,2}(\\.\\d{1,2}){0,2}$"`,
		`"pattern": "^[가-힣]{2,4}$"`,
		`"pattern": "^[a-z]+(-[a-z]+)*$", "minLength": 3, "maxLength": 12`,
		`"pattern": "^\\S+\\s\\S+$", "maxLength": 10`,
		`"pattern": "^(?!tmp)[a-z_]{3,8}$"`,
		`"pattern": "\\d\\d", "maxLength": 8`,
	)
}

func (g *generator) enum() string {
	if g.rng.IntN(3) == 0 {
		return `"type": "integer", "enum": [` + strings.Join(g.some(3, "-1", "0", "1", "2", "10", "100", "404"), ", ") + `]`
	}
	words := g.some(2+g.rng.IntN(3), `"red"`, `"read"`, `"read_only"`, `"none"`, `"true"`, `"42"`, `"in progress"`, `"서울"`, `"say \"hi\""`)
	return `"type": "string", "enum": [` + strings.Join(words, ", ") + `]`
}
