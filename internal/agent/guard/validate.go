package guard

import "tcserve/chat"

// Validate says what is wrong with a known tool's arguments as they stand. It mends nothing.
func (g *Guard) Validate(name string, arguments chat.JSON) error {
	return g.schemas[name].validate(arguments)
}

// IsSchema reports whether a document is a JSON Schema. A guard lets anything through one that is not.
func IsSchema(document chat.JSON) bool { return compile(document) != nil }
