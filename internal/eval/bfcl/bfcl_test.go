package bfcl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/internal/agent/guard"
	"tcserve/internal/corpus"
)

func TestCheck(t *testing.T) {
	for _, test := range [][4]string{ // A parameter, its accepted values, a right value and a wrong one. Nothing leaves it out.
		{`{"type": "string"}`, `["New York, NY"]`, `"new-york ny"`, `"New York"`},
		{`{"type": "string"}`, `["a", ""]`, ``, `null`},
		{`{"type": "integer"}`, `[5]`, `5`, ``},
		{`{"type": "integer"}`, `[5]`, `5`, `5.0`},
		{`{"type": "float"}`, `[5.0]`, `5`, `"5"`},
		{`{"type": "boolean"}`, `[true]`, `true`, `1`},
		{`{"type": "any"}`, `[3]`, `3`, `"3"`},
		{`{"type": "array", "items": {"type": "float"}}`, `["data['x']"]`, `"data['x']"`, `"Data['x']"`},
		{`{"type": "array", "items": {"type": "float"}}`, `[[1.0, 2.0]]`, `[1.0, 2e0]`, `[1, 2]`},
		{`{"type": "tuple", "items": {"type": "string"}}`, `[["a b", "c"]]`, `["AB", "c"]`, `["c", "a b"]`},
		{`{"type": "array", "items": {"type": "string"}}`, `[["a"], ""]`, `[]`, `["b"]`},
		{`{"type": "dict"}`, `[{"k": ["V"], "o": [1, ""]}]`, `{"k": "v"}`, `{"o": 1}`},
		{`{"type": "dict"}`, `[{"k": [1]}]`, `{"k": 1.0}`, `{"k": 1, "x": 1}`},
		{`{"type": "array", "items": {"type": "dict"}}`, `[[{"k": [1]}, {"k": [2]}]]`, `[{"k": 1}, {"k": 2}]`, `[{"k": 1}]`},
	} {
		object := func(value string) chat.JSON {
			if value == "" {
				return chat.NewObject()
			}
			return chat.MustParseJSON(`{"p": ` + value + `}`)
		}
		parameters := chat.NewObject().With("properties", object(test[0]))
		if right, wrong := check(parameters, object(test[1]), object(test[2])), check(parameters, object(test[1]), object(test[3])); right != nil || wrong == nil {
			t.Errorf("%v: got %v and %v", test, right, wrong)
		}
	}
}

func TestJSONSchema(t *testing.T) {
	for described, want := range map[string]string{
		`{"type":"dict","properties":{"type":{"type":"tuple","items":{"type":"float"}}}}`: `{"type":"object","properties":{"type":{"type":"array","items":{"type":"number"}}}}`,
		`{"type":"array","items":{"type":"any"},"enum":["a"]}`:                            `{"type":"array","items":{"type":"string","enum":["a"]}}`,
		`{"type":"boolean","enum":["True","False","dontcare"]}`:                           `{"type":"boolean","enum":[true,false]}`,
		`{"type":"integer","enum":["low"]}`:                                               `{"type":"integer"}`,
	} {
		if got := jsonSchema(chat.MustParseJSON(described)).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLoad(t *testing.T) {
	const line = `{"id": "%s", "question": [[{"role": "system", "content": "S"}, {"role": "user", "content": "P"}]], "function": [{"name": "a.b", "parameters": {"type": "dict"}}]}` + "\n"
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		_ = os.Mkdir(filepath.Dir(path), 0o700) // It may exist.
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("BFCL_v4_irrelevance.json", fmt.Sprintf(line, "i"))
	write("BFCL_v4_irrelevance.json.gz", "left by gunzip -k")
	write("BFCL_v4_live_relevance.json", fmt.Sprintf(line, "r"))
	write("BFCL_v4_multi_turn_base.json", "not read")
	write("BFCL_v4_parallel.json", fmt.Sprintf(line, "p"))
	write("possible_answer/BFCL_v4_parallel.json", `{"id": "p", "ground_truth": [{"a.b": {}}, {"a.b": {}}]}`)
	cases, err := Load(dir)
	var got strings.Builder
	for _, c := range cases {
		fmt.Fprintln(&got, c.ID, c.Category, c.System, c.Prompt, c.Tools[0].Name, len(c.Calls), c.AnyCall)
	}
	if want := "i irrelevance S P a_b 0 false\nr live_relevance S P a_b 0 true\np parallel S P a_b 2 false\n"; got.String() != want || err != nil {
		t.Errorf("got %s%v, want %s", &got, err, want)
	}

	write("BFCL_v4_parallel.json", fmt.Sprintf(line+line, "p", "q"))
	for name, want := range map[string]string{
		"BFCL_v4_parallel.json":        `BFCL_v4_parallel.json:2: possible_answer has no calls for "q"`,
		"BFCL_v4_multi_turn_base.json": "only BFCL's single-turn",
	} {
		if _, err := Load(filepath.Join(dir, name)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPublishedCases(t *testing.T) {
	cases, err := Load(corpus.Path(t, "bfcl"))
	if err != nil || len(cases) != 1822 {
		t.Fatal(len(cases), err)
	}
	for i := 0; i < len(cases); i += 5 {
		for _, tool := range cases[i].Tools {
			if !guard.IsSchema(tool.Parameters) {
				t.Errorf("%s: %s is no JSON Schema", cases[i].ID, tool.Parameters)
			}
		}
	}
}
