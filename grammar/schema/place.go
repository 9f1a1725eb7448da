package schema

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"tcserve/chat"
)

// A place is a value in a document. There is one for each value that has been visited.
type place struct {
	parent   *place
	key      string
	value    chat.JSON
	children []place
	byKey    map[string]*place
	base     *url.URL // See [document.base].
	node     *node    // The subschema here, once it has been asked for.
	mention  *node    // See [compiler.mentions].
}

// inside returns the places of an object's members or an array's items.
func (p *place) inside() []place {
	if n := len(p.value.Members()) + len(p.value.Items()); len(p.children) < n {
		p.children = make([]place, n)
		for i, m := range p.value.Members() {
			p.children[i] = place{parent: p, key: m.Key, value: m.Value}
		}
		for i, item := range p.value.Items() {
			p.children[i] = place{parent: p, key: strconv.Itoa(i), value: item}
		}
	}
	return p.children
}

// child returns the place with a key or an index, or nil.
func (p *place) child(key string) *place {
	if p.byKey == nil {
		p.byKey = make(map[string]*place, len(p.inside()))
		for i := range p.children {
			p.byKey[p.children[i].key] = &p.children[i]
		}
	}
	return p.byKey[key]
}

var (
	escapeStep   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeStep = strings.NewReplacer("~1", "/", "~0", "~")
)

// follow returns the place that a JSON Pointer leads to from p, or nil.
func (p *place) follow(pointer string) *place {
	for _, step := range strings.Split(pointer, "/")[1:] {
		if p = p.child(unescapeStep.Replace(step)); p == nil {
			break
		}
	}
	return p
}

func (p *place) pointer() string {
	var steps []string
	for ; p != nil && p.parent != nil; p = p.parent {
		steps = append(steps, p.key)
	}
	slices.Reverse(steps)
	return pointerTo(steps)
}

// pointerTo returns a JSON Pointer for a message, with long names cut short.
func pointerTo(steps []string) string {
	var b strings.Builder
	b.WriteString("#")
	for _, step := range steps {
		b.WriteString("/" + escapeStep.Replace(fmt.Sprintf("%.100s", step)))
	}
	return b.String()
}

// standIn returns a subschema of our own making, whose faults are reported at p.
func (p *place) standIn(value chat.JSON) *place {
	return &place{parent: p.parent, key: p.key, value: value}
}
