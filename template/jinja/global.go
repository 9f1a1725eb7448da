package jinja

import "sync"

// globals are the functions that every template sees, unless a variable has the same name.
var globals = map[string]builtin{
	"cycler":    newCycler,
	"dict":      func(r *render, _ value, a arguments) value { return r.dictOf(a) },
	"joiner":    newJoiner,
	"namespace": func(r *render, _ value, a arguments) value { return &namespace{r.dictOf(a)} },
	"range":     newRange,
	"raise_exception": func(r *render, _ value, a arguments) value {
		panic(&RaisedError{r.str(a.bind(1, "message")[0])})
	},
	"strftime_now": func(r *render, _ value, a arguments) value {
		format := asString(a.bind(1, "format")[0])
		return r.build(func() { r.strftime(format) })
	},
}

// dictOf is Python's dict(...).
func (r *render) dictOf(a arguments) *dict {
	var entries []entry
	source := arguments{positional: a.positional}.bind(0, "mapping")[0]
	if d, ok := source.(*dict); ok {
		entries = append(entries, d.entries...)
	} else if source != nil {
		for _, item := range r.iterate(defined(source)) {
			pair := r.unpack(item, 2)
			entries = append(entries, entry{pair[0], pair[1]})
		}
	}
	return r.newDict(append(entries, a.named...))
}

func newRange(r *render, _ value, a arguments) value {
	p := a.bind(1, "start", "stop", "step")
	if p[1] == nil {
		p[0], p[1] = 0, p[0]
	}
	start, stop, step := asInt(p[0]), asInt(p[1]), asInt(orElse(p[2], 1))
	if step == 0 {
		panic(failf("a range's step cannot be zero"))
	}
	length := rangeLength(start, stop, step)
	if length > maxRange {
		panic(failf("a range has more than %d items", maxRange))
	}
	return &sequence{kind: rangeKind, items: r.integers(start, step, int(length))}
}

// integers returns count numbers. Templates often make a range for each message, so runs that go
// up or down by one among the small numbers are cut from lists that are made once.
func (r *render) integers(start, step, count int) []value {
	r.allocate(2 * itemSize)
	if count > 0 && start >= 0 && start < maxRange {
		if step == 1 && start+count <= maxRange {
			return countingUp()[start : start+count]
		}
		if from := maxRange - 1 - start; step == -1 && count <= start+1 {
			return countingDown()[from : from+count]
		}
	}
	r.allocate(count * itemSize)
	return progression(start, step, count)
}

var (
	countingUp   = sync.OnceValue(func() []value { return progression(0, 1, maxRange) })
	countingDown = sync.OnceValue(func() []value { return progression(maxRange-1, -1, maxRange) })
)

func progression(start, step, count int) []value {
	items := make([]value, count)
	for i := range items {
		items[i] = start + i*step
	}
	return items
}

func newJoiner(r *render, _ value, a arguments) value {
	sep, used := orElse(a.bind(0, "sep")[0], ", "), false
	r.allocate(closureSize)
	return &function{name: "joiner", call: plain(func(*render, value) value {
		result := choose(used, sep, "")
		used = true
		return result
	})}
}

func newCycler(r *render, _ value, a arguments) value {
	items, position, cycler := a.positional, 0, r.newDict(nil)
	if len(items) == 0 {
		panic(failf("no items to cycle through"))
	}
	moveTo := func(i int) value {
		previous := items[position]
		position = i % len(items)
		r.store(cycler, "current", items[position])
		return previous
	}
	moveTo(0)
	r.store(cycler, "next", &function{name: "next", call: plain(func(*render, value) value { return moveTo(position + 1) })})
	r.store(cycler, "reset", &function{name: "reset", call: plain(func(*render, value) value {
		moveTo(0)
		return none{}
	})})
	return &namespace{cycler}
}
