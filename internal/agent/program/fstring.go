package program

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// lexeme matches comments, names and strings, so that an f in any of them is not taken for a prefix.
	lexeme = regexp.MustCompile(`#.*|\w*(?:"""(?s:\\.|[^\\])*?"""|'''(?s:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\w+`)
	field  = regexp.MustCompile(`\{\{|\}\}|\{[^{}]+\}`)
	// formatted matches a field that ends as {x:.2f}, {x!r} or {x=} does.
	formatted = regexp.MustCompile(`(:[^\])'"]*|![rsa]|=)\}$`)
)

// expandFStrings turns f"{x}" into "{}".format(x). Starlark has no f-strings, and no grammar stops a
// model from starting one, because f is also a name.
func expandFStrings(source string) (expanded string, err error) {
	expanded = lexeme.ReplaceAllStringFunc(source, func(text string) string {
		if !strings.HasPrefix(text, `f"`) && !strings.HasPrefix(text, `f'`) {
			return text
		}
		var values []string
		format := field.ReplaceAllStringFunc(text[1:], func(braces string) string {
			if len(braces) == len("{{") {
				return braces
			}
			if formatted.MatchString(braces) {
				err = fmt.Errorf("an f-string takes only plain values, such as {round(x, 2)}, and no format as in %s", braces)
			}
			values = append(values, "("+braces[1:len(braces)-1]+")") // A tuple is one value.
			return "{}"
		})
		return format + ".format(" + strings.Join(values, ", ") + ")"
	})
	return expanded, err
}
