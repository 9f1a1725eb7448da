package schema

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"tcserve/chat"
	"tcserve/grammar/schema/pattern"
)

// The validator library refuses sloppy schemas and knows nothing of nullable. So it is given
// the same clauses as the compiler, restated in draft 2020-12 with every reference made local.

type dict = map[string]any

// maxRestated bounds the subschemas that the library is given, since it compares each with all others.
const maxRestated = 10_000

var errUncheckable = fmt.Errorf(
	"a keyword can only be checked on the finished value, and that check takes at most %d subschemas, with %d bytes of pattern counting as one",
	maxRestated, patternBytes)

// patternBytes is the length of a pattern that takes as long to compile as a subschema.
const patternBytes = 32

type restater struct {
	doc     *document
	numbers map[*place]int
	targets []*place
	size    int
}

// restate returns a schema for the values of n that have the given types.
func restate(doc *document, n *node, only TypeSet) (any, error) {
	if only == 0 {
		return false, nil
	}
	r := restater{doc: doc, numbers: map[*place]int{}}
	defs := dict{}
	root := dict{"$defs": defs, "allOf": []any{r.node(n)}, "type": anys(only.names())}
	for len(defs) < len(r.targets) { // Restating one may find more.
		i := len(defs)
		defs[strconv.Itoa(i)] = r.schema(r.targets[i])
	}
	if r.size > maxRestated {
		return nil, errUncheckable
	}
	return root, nil
}

// fits counts subschemas, and reports whether they are within the limit.
func (r *restater) fits(count int) bool {
	r.size += count
	return r.size <= maxRestated
}

func (r *restater) keepsPattern(source string) bool {
	return r.fits(len(source)/patternBytes+1) && isRegexp(source)
}

func (r *restater) node(n *node) any {
	parts := make([]any, len(n.parts))
	for i, part := range n.parts {
		parts[i] = r.node(part)
	}
	switch n.op {
	case opSource:
		return r.reference(n.at)
	case opAnd:
		return dict{"allOf": parts}
	case opOr:
		return dict{"anyOf": parts}
	case opNot:
		return dict{"not": parts[0]}
	default:
		return n != nothing
	}
}

func (r *restater) reference(target *place) any {
	if _, ok := r.numbers[target]; !ok {
		r.numbers[target], r.targets = len(r.targets), append(r.targets, target)
	}
	return dict{"$ref": "#/$defs/" + strconv.Itoa(r.numbers[target])}
}

func (r *restater) schema(p *place) any {
	if !r.fits(1) || p.value.Kind() == chat.Bool {
		return p.value.IsTrue()
	}
	s, all := dict{"format": clockFormat}, []any{}
	for _, k := range r.doc.clauses(p) {
		switch {
		case k.faulty, k.name == "pattern" && !r.keepsPattern(k.value.Text()), k.name == "format" && !pattern.IsFormat(k.value.Text()):
		case strings.HasPrefix(k.name, "$"):
			if target, err := r.doc.resolve(k); err == nil {
				all = append(all, r.reference(target))
			}
		case k.name == "format", k.name == "enum", k.name == "const": // The clock must be looked at first.
			all = append(all, dict{k.name: r.argument(k)})
		case k.name == "allOf":
			all = append(all, r.argument(k).([]any)...)
		case strings.HasPrefix(k.name, "depend"):
			all = append(all, dict{"dependentSchemas": r.argument(k)})
		default:
			s[k.name] = r.argument(k)
		}
	}
	if len(all) > 0 {
		s["allOf"] = all
	}
	if s["nullable"] != nil {
		return dict{"anyOf": []any{s, dict{"type": "null"}}}
	}
	return s
}

func (r *restater) argument(k clause) any {
	switch k.takes {
	case aSchema:
		return r.schema(k.place)
	case aList:
		list := make([]any, len(k.inside()))
		for i := range list {
			list[i] = r.schema(&k.children[i])
		}
		return list
	case aMap:
		return r.byName(k)
	case aTypeList:
		return anys(typesIn(k.value).names())
	case aNameList:
		return names(k.value)
	case aCount:
		return subschema{clauses: []clause{k}}.count(k.name, 0)
	default:
		return plain(k.value)
	}
}

func (r *restater) byName(k clause) dict {
	schemas := dict{}
	for i := range k.inside() {
		switch p := &k.children[i]; {
		case k.name == "patternProperties" && !r.keepsPattern(p.key):
		case strings.HasPrefix(k.name, "depend") && isNameList(p.value):
			r.size++
			schemas[p.key] = dict{"required": names(p.value)}
		default:
			schemas[p.key] = r.schema(p)
		}
	}
	return schemas
}

func names(list chat.JSON) []any { return anys(unique(textsOf(list.Items()))) }

func anys(texts []string) []any {
	values := make([]any, len(texts))
	for i, text := range texts {
		values[i] = text
	}
	return values
}

// plain returns a value as the library wants it, with the spelling of numbers kept.
func plain(v chat.JSON) any {
	value, _ := jsonschema.UnmarshalJSON(strings.NewReader(v.String())) // A chat.JSON is well-formed.
	return value
}
