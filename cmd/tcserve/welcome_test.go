package main

import (
	"strings"
	"testing"

	"tcserve/internal/hub/hubtest"
)

func TestWelcome(t *testing.T) {
	check := func(memory int64, parts ...string) {
		t.Helper()
		var out strings.Builder
		err := welcome(&out, memory)
		for _, part := range parts {
			if err != nil || !strings.Contains(out.String(), part) {
				t.Errorf("want %q, got %v:\n%s", part, err, &out)
			}
		}
	}
	hubtest.Start(t).Publish("org/repo", hubtest.Files{"m-Q4_0.gguf": "small", "it's large.gguf": "the largest"})
	check(16<<30, "best Qwen that fits:\n  tcserve --model unsloth/Qwen3.8-27B-GGUF:UD-Q3_K_XL\n", "downloads 12 GiB")
	check(1<<30, "tight", "Qwen3.5-2B")

	for _, reference := range []string{"org/repo", "org/repo:it's large"} {
		if _, err := resolveModel(t.Context(), reference); err != nil {
			t.Fatal(err)
		}
	}
	check(16<<30, "org/repo:Q4_0 ", `To serve one:`+"\n"+`  tcserve --model 'org/repo:it'\''s large'`)
	check(1<<20, "org/repo:Q4_0 ", "Qwen3.5-2B")
	if got, _ := completeModels(nil, nil, "org/repo:Q"); len(got) != 1 || got[0] != "org/repo:Q4_0\t5 B, tcserve" {
		t.Errorf("completions are %q", got)
	}
}
