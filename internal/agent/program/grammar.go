package program

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
)

//go:embed reply.gbnf
var replyRules string

var (
	// reserved are Starlark's keywords, and the names from Python that a model reaches for in vain.
	reserved = strings.Fields(`and as assert async await break class continue def del elif else finally for from global if in is
		lambda load nonlocal not open or os pass raise re return sys while with yield`)
	// No name starts with one of these. Otherwise a model would write the word and then have to make a name of it.
	reservedStarts = strings.Fields(`import try except subprocess shutil pathlib`)
)

func isReserved(name string) bool {
	return slices.Contains(reserved, name) || slices.ContainsFunc(reservedStarts, func(s string) bool { return strings.HasPrefix(name, s) })
}

// Grammar returns plain GBNF for a reply: prose, then at most one program.
var Grammar = sync.OnceValue(func() string {
	methods := slices.Concat(starlark.String("").AttrNames(), new(starlark.List).AttrNames(), new(starlark.Dict).AttrNames(),
		new(starlark.Set).AttrNames(), starlarkjson.Module.AttrNames())
	slices.Sort(methods)
	methods = slices.Compact(methods)
	for i, method := range methods {
		methods[i] = strconv.Quote(method)
	}
	return fmt.Sprintf("%smethod ::= %s\nname ::= %s\nrest ::= [a-zA-Z0-9_]*\n", replyRules, strings.Join(methods, " | "), nameAfter(""))
})

// nameAfter returns the expression for what may follow the start of a name. GBNF has no subtraction,
// so it follows the reserved words letter by letter.
func nameAfter(start string) string {
	var choices []string
	free := []rune("A-Z_")
	if start != "" {
		free = append(free, '0', '-', '9')
	}
	for letter := 'a'; letter <= 'z'; letter++ {
		longer := start + string(letter)
		switch {
		case slices.Contains(reservedStarts, longer):
		case slices.ContainsFunc(slices.Concat(reserved, reservedStarts), func(word string) bool { return strings.HasPrefix(word, longer) }):
			choices = append(choices, fmt.Sprintf(`"%c" %s`, letter, nameAfter(longer)))
		default:
			free = append(free, letter)
		}
	}
	expression := "(" + strings.Join(append(choices, "["+string(free)+"] rest"), " | ") + ")"
	if start != "" && !isReserved(start) {
		expression += "?"
	}
	return expression
}
