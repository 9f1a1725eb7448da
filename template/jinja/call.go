package jinja

import "slices"

// A builtin is a filter, a test, a method or a function. The subject is what is filtered or
// tested, or a method's receiver.
type builtin func(r *render, subject value, a arguments) value

// arguments are those of one call.
type arguments struct {
	positional []value
	named      []entry // the keys are strings
}

// bind matches arguments to parameters, the first of which are required. One left out is nil.
func (a arguments) bind(required int, names ...string) (bound [4]value) {
	if len(a.positional) > len(names) {
		panic(failf("expected at most %d arguments, got %d", len(names), len(a.positional)))
	}
	copy(bound[:], a.positional)
	for _, e := range a.named {
		i := slices.Index(names, asString(e.key))
		if i < 0 || bound[i] != nil {
			panic(failf("unexpected argument %.80q", e.key))
		}
		bound[i] = e.value
	}
	if i := slices.Index(bound[:required], nil); i >= 0 {
		panic(failf("missing argument %q", names[i]))
	}
	return bound
}

// required returns v, which must have been found.
func required(v value, what string) value {
	if v == nil {
		panic(failf("missing %.80s", what))
	}
	return v
}

// shift removes and returns the first positional argument, or nil.
func (a *arguments) shift() value {
	if len(a.positional) == 0 {
		return nil
	}
	first := a.positional[0]
	a.positional = a.positional[1:]
	return first
}

// take removes and returns a named argument, or nil.
func (a *arguments) take(name string) value {
	for i, e := range a.named {
		if e.key == name {
			a.named = slices.Concat(a.named[:i], a.named[i+1:])
			return e.value
		}
	}
	return nil
}

// plain makes a builtin that takes no arguments.
func plain[T any](f func(r *render, subject value) T) builtin {
	return func(r *render, subject value, a arguments) value {
		a.bind(0)
		return f(r, subject)
	}
}

func (r *render) call(callee value, a arguments) value {
	switch f := callee.(type) {
	case *function:
		return r.apply(f.call, f.receiver, a)
	case *loop:
		return f.recurse(r, a)
	}
	panic(mismatch(callee, "something to call"))
}

// apply runs a builtin, and pays for the strings that it is given.
func (r *render) apply(f builtin, subject value, a arguments) value {
	size := textSize(subject)
	for _, v := range a.positional {
		size += textSize(v)
	}
	for _, e := range a.named {
		size += textSize(e.value)
	}
	r.spend(callSteps + len(a.positional) + len(a.named) + size/bytesPerStep)
	return f(r, subject, a)
}

func textSize(v value) int {
	s, _ := textOf(v)
	return len(s)
}
