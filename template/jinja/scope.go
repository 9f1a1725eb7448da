package jinja

// A variable is looked up in the running scopes from the inside out, and then among the caller's
// variables. Jinja2 has one exception, settled at load: if the outermost block that mentions a
// name begins by setting it, the caller's value is hidden, even from inner blocks that run first.

// A block is the part of the source that one scope covers.
type block struct {
	parent   *block
	inBranch bool // an if tag is open, so what is being read may never run
	mentions map[*symbol]*mention
}

// A symbol is a variable's name.
type symbol struct {
	id    int
	reads int // how many expressions read it
}

// A mention is one block's use of one symbol.
type mention struct {
	symbol   *symbol
	block    *block
	setFirst bool
	hidden   bool
}

func (c *compiler) symbol(name string) *symbol {
	s, ok := c.symbols[name]
	if !ok {
		if len(c.symbols) == maxNames {
			panic(failf("the template has more than %d variables", maxNames))
		}
		s = &symbol{id: len(c.symbols)}
		c.symbols[name] = s
	}
	return s
}

// openBlock starts a block, and returns the function that ends it.
func (c *compiler) openBlock() func() {
	known := len(c.unknown)
	c.block = &block{parent: c.block, mentions: map[*symbol]*mention{}}
	return func() {
		c.block = c.block.parent
		c.refuseUnknown(known)
	}
}

func (c *compiler) mention(s *symbol, setting bool) *mention {
	m, ok := c.block.mentions[s]
	if !ok {
		m = &mention{symbol: s, block: c.block, setFirst: setting && !c.block.inBranch}
		c.block.mentions[s] = m
		c.mentions = append(c.mentions, m)
	}
	return m
}

// settleMentions runs once the whole template is read.
func (c *compiler) settleMentions() {
	for _, m := range c.mentions {
		for b := m.block; b != nil; b = b.parent {
			if outer, ok := b.mentions[m.symbol]; ok {
				m.hidden = outer.setFirst
			}
		}
	}
}

func (c *compiler) variable(name string) expression {
	s := c.symbol(name)
	s.reads++
	m, missing := c.mention(s, false), value(undefined{name})
	return func(r *render) value {
		if v := r.get(s.id); v != nil {
			return v
		}
		if m.hidden {
			return missing
		}
		return orElse(r.given[s.id], missing)
	}
}

// A scope holds the variables set in one run of a block: a loop pass, a macro call and the like.
type scope struct {
	parent   *scope
	bindings []binding
}

type binding struct {
	id    int
	value value
}

// get returns what the template has set a variable to, or nil.
func (r *render) get(id int) value {
	for s := r.scope; s != nil; s = s.parent {
		r.spend(1 + len(s.bindings)/8)
		for _, b := range s.bindings {
			if b.id == id {
				return b.value
			}
		}
	}
	return r.top[id]
}

func (r *render) set(id int, v value) {
	if r.scope == nil {
		r.top[id] = v
		return
	}
	bindings := r.scope.bindings
	r.spend(len(bindings) / 8)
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
