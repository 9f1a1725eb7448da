package grammar

import "testing"

func TestDetachedStateHoldsNoSlabAndMatchesTheSame(t *testing.T) {
	e, err := Parse(`root ::= @unordered(required: "a" [a-z]{2,9}, required: "b", optional: "c") "."`)
	if err != nil {
		t.Fatal(err)
	}
	state := detach(new(deriver).renew().run(e.node(), "baxx"), map[*node]*node{})
	for todo := []*node{state}; len(todo) > 0; todo = todo[0].appendChildren(todo)[1:] {
		if todo[0].inSlab {
			t.Fatalf("a node of kind %d is in a slab", todo[0].kind)
		}
	}
	for text, want := range map[string]bool{".": true, "xxxxxxxc.": true, "xxxxxxxb.": false} {
		if Matches(Expr{state}, text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
