package jinja

import (
	"strings"
	"time"

	"tcserve/chat"
)

// A render is the state of one run of a template.
type render struct {
	budget
	now      time.Time
	at       int     // the source offset of the running expression
	top      []value // the outermost variables, by symbol id
	scope    *scope  // nil at the top
	out      []byte
	captured value           // the text of the set or filter block that has just ended
	longest  strings.Builder // see concatenate
}

// A scope holds the variables set in one loop pass, macro call or block.
type scope struct {
	parent   *scope
	bindings []binding
}

type binding struct {
	id    int
	value value
}

func newRender(variables chat.JSON, now time.Time) *render {
	text, values := measure(variables)
	return &render{budget: newBudget(text + values*itemSize), now: now, out: make([]byte, 0, text+8*values)}
}

// get returns a variable's value, or nil.
func (r *render) get(id int) value {
	for s := r.scope; s != nil; s = s.parent {
		for _, b := range s.bindings {
			if b.id == id {
				return b.value
			}
		}
		r.steps -= len(s.bindings) / 8
	}
	return r.top[id]
}

func (r *render) set(id int, v value) {
	if r.scope == nil {
		r.top[id] = v
		return
	}
	bindings := r.scope.bindings
	r.steps -= len(bindings) / 8
	for i := range bindings {
		if bindings[i].id == id {
			bindings[i].value = v
			return
		}
	}
	r.scope.bindings = append(bindings, binding{id, v})
}

func (r *render) newScope() *scope { return &scope{parent: r.scope} }

func (r *render) within(s *scope, body statement) flow {
	defer restore(&r.scope, s)()
	return body(r)
}

func (r *render) write(text string) flow {
	r.extend(len(r.out), len(text))
	r.out = append(r.out, text...)
	return onward
}

// takeOutput removes and returns what was written since the output had the given length.
// Macros, blocks and anything else that builds a string borrow the end of the output this way.
func (r *render) takeOutput(start int) string {
	text := string(r.out[start:])
	r.out = r.out[:start]
	return text
}

// build returns what the function writes.
func (r *render) build(write func()) string {
	start := len(r.out)
	write()
	return r.takeOutput(start)
}

// concatenate joins two strings. The longest result so far keeps spare room, so that a template
// that gathers a whole conversation in one variable takes linear time.
func (r *render) concatenate(a, b string) string {
	if len(a) < max(r.longest.Len(), 4096) {
		r.extend(0, len(a)+len(b))
		return a + b
	}
	if a != r.longest.String() {
		r.extend(0, len(a))
		r.longest.Reset()
		r.longest.WriteString(a)
	}
	r.extend(len(a), len(b))
	r.longest.WriteString(b)
	return r.longest.String()
}
