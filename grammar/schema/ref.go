package schema

import (
	"errors"
	"net/url"
	"strings"

	"tcserve/chat"
)

// A document resolves references within one schema. It never looks outside it.
type document struct {
	root  *place
	draft draft

	// These are filled when a reference first needs more than a pointer.
	byURI   map[string]*place
	dynamic map[string]int // How many subschemas declare each dynamic anchor.
}

var (
	errDangling = errors.New("it leads to nothing in this schema, and nothing is fetched")
	errDynamic  = errors.New("its target depends on the path taken, which is not supported")

	defaultBase = &url.URL{Scheme: "https", Host: "schema.invalid", Path: "/"}
)

// resolve returns the subschema that a $ref, $dynamicRef or $recursiveRef leads to.
func (d *document) resolve(ref clause) (*place, error) {
	from := ref.parent
	address, fragment, _ := strings.Cut(ref.value.Text(), "#")
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if ref.name != "$ref" {
		if d.index(); d.dynamic[fragment] > 1 {
			return nil, errDynamic
		}
	}
	var target *place
	switch isPointer := fragment == "" || fragment[0] == '/'; {
	case !isPointer:
		target = d.lookUp(from, address, "#"+fragment)
	case address == "":
		target = d.followLocal(from, fragment)
	default:
		if target = d.lookUp(from, address, ""); target != nil {
			target = target.follow(fragment)
		}
	}
	if target == nil || !isSchema(target.value) {
		return nil, errDangling
	}
	return target, nil
}

// maxPastedSteps bounds a pointer that is tried from each enclosing value. One into $defs has two steps.
const maxPastedSteps = 8

// followLocal follows a pointer from the enclosing resource. Failing that it tries each enclosing
// value, since schemas get pasted into others with their $defs and their ids.
func (d *document) followLocal(from *place, pointer string) *place {
	resource := from
	for resource.parent != nil && !d.isResource(resource) {
		resource = resource.parent
	}
	target := resource.follow(pointer)
	for ; target == nil && from != nil && strings.Count(pointer, "/") <= maxPastedSteps; from = from.parent {
		target = from.follow(pointer)
	}
	return target
}

func (d *document) isResource(p *place) bool {
	id := d.id(p)
	return id != "" && id[0] != '#'
}

func (d *document) id(p *place) string {
	key := "$id"
	if d.draft == draft4 || d.draft == undeclared && p.child(key) == nil {
		key = "id"
	}
	id := p.child(key)
	if id == nil || id.value.Kind() != chat.String || d.draft.hidesSiblings() && p.parent != nil && p.child("$ref") != nil {
		return ""
	}
	return id.value.Text()
}

// base returns the URI against which references at p resolve.
func (d *document) base(p *place) *url.URL {
	if p == nil {
		return defaultBase
	}
	if p.base == nil {
		p.base = join(d.base(p.parent), d.id(p))
	}
	return p.base
}

// maxURI bounds an id, since each one inside it would copy it.
const maxURI = 2048

// join resolves a reference and drops its fragment. A malformed one changes nothing.
func join(base *url.URL, reference string) *url.URL {
	address, _, _ := strings.Cut(reference, "#")
	if address == "" || len(address)+len(base.String()) > maxURI {
		return base
	}
	joined, err := base.Parse(address)
	if err != nil {
		return base
	}
	return joined
}

func (d *document) lookUp(from *place, address, anchor string) *place {
	if _, err := url.Parse(address); err != nil || len(address) > maxURI/2 {
		return nil
	}
	d.index()
	return d.byURI[join(d.base(from), address).String()+anchor]
}

func (d *document) index() {
	if d.byURI == nil {
		d.byURI, d.dynamic = map[string]*place{defaultBase.String(): d.root}, map[string]int{}
		d.register(d.root)
	}
}

// register records the ids and anchors of the subschema at p and of those inside it.
func (d *document) register(p *place) {
	if p.value.Kind() != chat.Object {
		return
	}
	d.registerNames(p)
	for i := range p.inside() {
		at := &p.children[i]
		switch takes := keywords[modernName(at.key, p.value)].takes; {
		case takes == aSchema:
			d.register(at)
		case takes == aList, takes == aMap, at.key == "$defs", at.key == "definitions":
			for j := range at.inside() {
				d.register(&at.children[j])
			}
		}
	}
}

func (d *document) registerNames(p *place) {
	claim := func(suffix string) {
		if uri := d.base(p).String() + suffix; d.byURI[uri] == nil {
			d.byURI[uri] = p
		}
	}
	if d.isResource(p) {
		claim("")
	}
	_, oldAnchor, _ := strings.Cut(d.id(p), "#")
	dynamicAnchor := p.value.Get("$dynamicAnchor").Text()
	for _, anchor := range []string{oldAnchor, p.value.Get("$anchor").Text(), dynamicAnchor} {
		if anchor != "" {
			claim("#" + anchor)
		}
	}
	if dynamicAnchor != "" || p.value.Get("$recursiveAnchor").IsTrue() {
		d.dynamic[dynamicAnchor]++
	}
}
