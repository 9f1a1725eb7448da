package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRoundsAlternateOnTheSameText(t *testing.T) {
	var order string
	texts := map[string]int{}
	side := func(name string) measure {
		return func(_ context.Context, w writer) (float64, error) {
			order += name
			texts[w.prose(20)]++
			return float64(len(order)), nil
		}
	}
	got, err := options{}.alternate(t.Context(), 2, side("a"), side("b"))
	if diff := cmp.Diff([][]float64{{4, 5}, {3, 6}}, got); diff != "" || err != nil || order != "abbaab" || len(texts) != 3 {
		t.Errorf("the order is %s over %d texts, with %v:\n%s", order, len(texts), err, diff)
	}
}

func TestEveryRouteCarriesTheWholeInput(t *testing.T) {
	in := options{}.newInput(4, 3, 16)
	for _, r := range routes {
		body := encode(r.body(in))
		for _, part := range []string{in.messages[0].Content, in.messages[2].Content, in.tools[2].Function.Description} {
			if !strings.Contains(body, part) {
				t.Errorf("%s lacks %q", r.name, part)
			}
		}
	}
}

func TestAShortReplyIsNotTimed(t *testing.T) {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"usage":{"output_tokens":0}}`+"\n\n"+`data: {"usage":{"output_tokens":15}}`)
	}))
	defer mock.Close()
	for reply, want := range map[int]string{15: "<nil>", 16: "wrote 15 of 16"} {
		_, err := (&server{url: mock.URL}).latency(routes[0], input{reply: reply})(t.Context(), writer{rand.New(rand.NewPCG(0, 0)), 1})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("asked for %d tokens, got %v", reply, err)
		}
	}
}
