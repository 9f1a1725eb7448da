package jinja

import (
	"context"
	"strings"
	"time"

	"tcserve/chat"
)

// A render is the state of one run of a template.
type render struct {
	budget
	now      time.Time
	at       int     // the source offset of the running expression
	given    []value // the caller's variables and the globals, by symbol id
	top      []value // the variables set outside any scope, likewise
	scope    *scope  // nil at the top
	out      []byte
	captured value           // the text of the set or filter block that has just ended
	longest  strings.Builder // see concatenate
}

func newRender(ctx context.Context, variables chat.JSON, now time.Time) *render {
	text, values := measure(variables)
	return &render{budget: newBudget(ctx, text+values*itemSize), now: now, out: make([]byte, 0, text+8*values)}
}

// load converts the variables that the template names.
func (r *render) load(symbols map[string]*symbol, variables chat.JSON) {
	r.given, r.top = make([]value, len(symbols)), make([]value, len(symbols))
	for name, s := range symbols {
		if j := variables.Get(name); !j.IsZero() {
			r.given[s.id] = r.fromJSON(j)
		} else if global, ok := globals[name]; ok {
			r.given[s.id] = &function{name: name, call: global}
		}
	}
}

func (r *render) write(text string) flow {
	r.extend(len(r.out), len(text))
	r.out = append(r.out, text...)
	return onward
}

// build returns what the function writes, and takes it off the output again. Macros, blocks and
// all else that makes a string borrow the end of the output this way, and so share its limits.
func (r *render) build(write func()) string {
	start := len(r.out)
	write()
	text := string(r.out[start:])
	r.out = r.out[:start]
	return text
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
