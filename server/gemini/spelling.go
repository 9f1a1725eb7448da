package gemini

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"tcserve/chat"
	"tcserve/server/wire"
)

// get follows a path of members, which it is given in camel case.
func get(f wire.Field, path ...string) wire.Field {
	for _, key := range path {
		f = f.FirstOf(key, underscored(key))
	}
	return f
}

func underscored(key string) string {
	var b strings.Builder
	for _, r := range key {
		if unicode.IsUpper(r) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

// each iterates over a list, or over the one object that stands for it.
func each(f wire.Field) iter.Seq[wire.Field] {
	if f.Kind() == chat.Object {
		return slices.Values([]wire.Field{f})
	}
	return f.Items()
}

// enum returns the meaning of a name, whatever its case. An unspecified one has the zero meaning.
func enum[T any](f wire.Field, meanings map[string]T) T {
	name := strings.ToUpper(f.Text())
	meaning, known := meanings[name]
	if !known && f.IsSet() && !strings.HasSuffix(name, "_UNSPECIFIED") {
		f.Expected("one of " + strings.Join(slices.Sorted(maps.Keys(meanings)), ", "))
	}
	return meaning
}

func camelCase(key string) string {
	words := strings.Split(key, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}
