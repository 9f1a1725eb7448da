package program

import (
	"maps"
	"strings"

	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// jsonModule is Starlark's, whose encoder writes DEL as Go would, which is not JSON.
var jsonModule = func() *starlarkstruct.Module {
	members := maps.Clone(starlarkjson.Module.Members)
	members["encode"] = starlark.NewBuiltin("json.encode", encode)
	return &starlarkstruct.Module{Name: "json", Members: members}
}()

func encode(thread *starlark.Thread, _ *starlark.Builtin, positional starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	encoded, err := starlark.Call(thread, starlarkjson.Module.Members["encode"], positional, named)
	text, _ := starlark.AsString(encoded)
	return starlark.String(mendDelete(text)), err
}

var mendDelete = strings.NewReplacer(`\\`, `\\`, `\x7f`, `\u007f`).Replace
