package parser

import (
	"strings"

	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// A tagReader reads the arguments of one call in tags.
type tagReader struct {
	objectWriter
	body *tagBody

	// Of the raw value being read:
	schemas  []*schema.Schema
	held     strings.Builder // Its text, while it might be something other than a string.
	isString bool
}

// member returns the step that reads up to the next value, or through the end of the arguments.
func (r *tagReader) member(before, end pattern) step {
	b := r.body
	key := seq(before, b.keyOpen, b.key)
	raw, typed := seq(key, b.keyClose), never
	if b.typedClose != nil {
		typed = seq(key, *b.typedClose)
	}
	return func() step {
		name, o := r.take(&raw)
		if o == hit {
			return r.value(name)
		}
		if o == miss {
			if name, o = r.take(&typed); o == hit {
				r.key(name)
				return r.typed()
			}
		}
		if o == miss {
			if _, o = r.take(&b.lastTags); o == hit {
				return r.closeThen(r.endLastCall)
			}
		}
		if o == miss {
			_, o = r.take(&end)
		}
		return branch(o, r.closeThen(r.tail), r.ignore)
	}
}

func (r *tagReader) afterValue() step {
	b := r.body
	stray := rarely(b.closer) // One on the value's own line.
	return r.member(seq(stray, b.separator), seq(stray, alt(b.finish, b.beforeCall)))
}

func (r *tagReader) value(key string) step {
	r.key(key)
	r.schemas, r.isString = nil, false
	r.held.Reset()
	if r.body.typedClose == nil {
		if r.schemas = r.body.schemas(key); !typesOf(r.schemas).Has(schema.String) {
			return r.typed()
		}
	}
	var parsed schema.TypeSet
	for _, s := range r.schemas {
		if r.body.parsed[s] && !r.body.tags.unconstrained {
			parsed |= s.Types()
		}
	}
	bracket := seq(lit(r.body.pad), brackets(parsed))
	raw := func() step {
		if o := r.sees(&bracket, 0); o != miss {
			return branch(o, r.typed, nil)
		}
		return branch(r.sees(&r.body.valueEnd.pattern, 0), r.raw, r.skip(lit(r.body.pad), r.raw))
	}
	if !r.body.cdata {
		return raw
	}
	open := lit(r.body.pad + cdataOpen)
	return func() step {
		if _, o := r.take(&open); o != hit {
			return branch(o, nil, raw)
		}
		r.emitArguments(`"`)
		return r.section
	}
}

// section streams the rest of a CDATA section.
func (r *tagReader) section() step {
	text, found := r.until(cdataEnd)
	r.emitArguments(escape(text))
	if !found {
		return nil
	}
	r.emitArguments(`"`)
	return r.skip(lit(cdataClose), r.afterValue)
}

func (r *tagReader) typed() step {
	value := &valueReader{in: &r.input, emit: r.emitArguments}
	return r.skip(lit(r.body.pad), value.then(r.afterValue))
}

// raw streams a value as a string once it can be nothing else. Where the schema allows both
// readings of a whole value, the one that is not a string wins.
func (r *tagReader) raw() step {
	text, found := r.until(r.body.valueEnd)
	if !r.isString {
		r.held.WriteString(text)
		if found && r.emitTyped() {
			return r.afterValue
		}
		if !found && r.mayBeTyped(text) {
			return nil
		}
		text, r.isString = r.held.String(), true
		r.emitArguments(`"`)
	}
	r.emitArguments(escape(text))
	if !found {
		return nil
	}
	r.emitArguments(`"`)
	return r.afterValue
}

// mayBeTyped reports whether the held text, of which added is new, may still become another type.
func (r *tagReader) mayBeTyped(added string) bool {
	held, types := r.held.String(), typesOf(r.schemas)
	switch {
	case types&notString == 0:
		return false
	case held == "":
		return true
	case held[0] == '[':
		return types.Has(schema.Array)
	case held[0] == '{':
		return types.Has(schema.ObjectType)
	case strings.IndexByte(digits+"-", held[0]) >= 0:
		return strings.Trim(added, numberChars) == ""
	}
	for spelling := range keywords {
		if strings.HasPrefix(spelling, held) {
			return true
		}
	}
	return false
}

// emitTyped delivers the held text as a value other than a string, if the schema allows that.
func (r *tagReader) emitTyped() bool {
	for _, s := range r.schemas {
		if s.Types()&notString != 0 && grammar.Matches(s.Only(notString).Value(schema.Python), r.held.String()) {
			value := valueReader{in: &input{text: r.held.String(), ended: true}, emit: r.emitArguments}
			return value.read()
		}
	}
	return false
}
