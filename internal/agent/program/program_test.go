package program

import (
	"errors"
	"os"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/internal/agent/tool"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == WorkerCommand {
		_ = Work()
		return
	}
	m.Run()
}

// programs all fit the grammar. Each has what it prints, or its error.
var programs = map[string]string{
	`print(my_echo(1, b=[True, None]))`:                                            `{"a":1,"b":[true,null]}`,
	`print(lines(), sum([1, 2]))`:                                                  `["x", "y"] 3`,
	`print(round(2.345, 1), round(2.6), round(2.5), round(-3.5), round(1260, -2))`: `2.3 3 2 -4 1300.0`,
	"# Count.\nn = 0\nfor f in lines():\n    if not f.startswith('x') and n < 3:\n        n += 1\n\n    elif f in ('a', 'b'):\n        pass\n    else:\n        continue\nprint(n)": "1",
	"def twice(x):\n    return x * 2\nprint({k: twice(v) for k, v in {'a': 1}.items()})":                                                                                            `{"a": 2}`,
	"f = {'k': 2}\nprint(f\"{f['k'] + 1} {{x}}\", 'f\"{f}\"')  # f'":                                                                                                                `3 {x} f"{f}"`,
	"text = \"\"\"a\n\"b\" c\"\"\"\nprint(sorted(text.split('\\n'), key=lambda s: -len(s))[0][1:])":                                                                                 `b" c`,
	`print(json.decode('{"a": [1]}')["a"])`:                                                                                                                                         `[1]`,
	"print(1)\nbroken()\nprint(2)":                                                                                                                                                  "1\nit broke",
	"x = 1\nx.append(2)":                                                                                                                                                            "line 2: int has no .append",
	`print(f"{'ab'[1:]} {1 != 2}")`:                                                                                                                                                 "b True",
	`print(f"{2 / 3:.2f}")`:                                                                                                                                                         "no format as in {2 / 3:.2f}",
	`print(f"{1, 2} {3}")`:                                                                                                                                                          "(1, 2) 3",
	"nope()":                                                                                                                                                                        "undefined: nope",
	"my_echo(1, 2, 3)":                                                                                                                                                              "too many arguments for my_echo(a, b=None) -> str",
	"my_echo(1, a=2)":                                                                                                                                                               "got a twice",
	"while True:\n    pass":                                                                                                                                                         "more than 10000000 steps",
	"while True:\n    lines()":                                                                                                                                                      "more than 200 calls",
	"x = list(range(100000000))":                                                                                                                                                    "more than 512 MiB",
}

func TestRun(t *testing.T) {
	schema := chat.MustParseJSON(`{"properties": {"b": {}, "a": {}}, "required": ["a"]}`)
	functions := []Function{
		NewFunction(tool.Tool{Tool: chat.Tool{Name: "my-echo", Parameters: schema}}),
		NewFunction(tool.Tool{Tool: chat.Tool{Name: "lines"}, Lines: true}),
		NewFunction(tool.Tool{Tool: chat.Tool{Name: "broken"}}),
	}
	for source, want := range programs {
		var out strings.Builder
		err := Run(t.Context(), source, functions, &out, func(call chat.Call) (string, error) {
			switch call.Name {
			case "my-echo":
				return call.Arguments, nil
			case "lines":
				return "x\ny\n", nil
			}
			return "", errors.New("it broke")
		})
		if err == nil && out.String() != want+"\n" || err != nil && !strings.Contains(out.String()+err.Error(), want) {
			t.Errorf("%s\nprinted %q, with %v; want %q", source, out.String(), err, want)
		}
	}
}

func TestDeleteIsWrittenAsJSON(t *testing.T) {
	const source = `s = "\u007f\\x7f"
print(json.decode(f(s))["a"] == s, json.decode(json.encode({s: 1})) == {s: 1})`
	var out strings.Builder
	err := Run(t.Context(), source, []Function{{Name: "f", Parameters: []string{"a"}}}, &out, func(call chat.Call) (string, error) { return call.Arguments, nil })
	if err != nil || out.String() != "True True\n" {
		t.Errorf("printed %q, with %v", out.String(), err)
	}
}

func TestGrammar(t *testing.T) {
	reply, err := grammar.Parse(Grammar())
	if err != nil {
		t.Fatal(err)
	}
	fenced := func(source string) string { return "Let me see.\n```python\n" + source + "\n```" }
	for source := range programs {
		if extracted, _ := Extract(fenced(source)); extracted != source || !grammar.Matches(reply, fenced(source)) {
			t.Errorf("refused or changed:\n%s", source)
		}
	}
	for _, source := range []string{
		"import os", "import_os = 1", "from os import path", "try:\n    x()\nexcept:\n    pass", "with x as f:\n    pass", "class A:\n    pass",
		"open('a')", "os.listdir('.')", "f.read()", "x is None", "raise x", "  x = 1", "if x:\npass", "x = 'a",
	} {
		if grammar.Matches(reply, fenced(source)) {
			t.Errorf("accepted:\n%s", source)
		}
	}
	if !grammar.Matches(reply, "답은 `a`") {
		t.Error("an answer is refused")
	}
}

func TestExtract(t *testing.T) {
	for reply, want := range map[string]string{
		"No code.":                           "",
		"```sh\nls\n```":                     "",
		"```sh\nls\n```\n```py\na()\n```":    "a()",
		"```python\na('```')\nb()\n```\nBye": "a('```')\nb()",
	} {
		if got, found := Extract(reply); got != want || found != (want != "") {
			t.Errorf("%q: got %q", reply, got)
		}
	}
}

func TestExtractKeepsAFenceInALongString(t *testing.T) {
	const source = "a('''Run:\n```sh\nls\n```\n''')  # It's \"\"\"\nb()"
	if got, _ := Extract("```python\n" + source + "\n```\nIt's done."); got != source {
		t.Errorf("got %q", got)
	}
}
