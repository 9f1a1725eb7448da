package parser

const mistralMarker = "[TOOL_CALLS]"

// mistralList is a JSON list, whose calls end with an id.
var mistralList = &Format{
	names:  []string{"mistral_list", "mistral"},
	marker: mistralMarker,
	open:   seq(loose(mistralMarker+"~[~"), jsonName), named: jsonArguments,
	tail: seq(usually(seq(loose(`, "id": "`), callID, lit(`"`))), loose("~}")),
	next: seq(loose(", "), jsonName), close: loose("~]"),
	quotedName: true, arguments: jsonObject{},
}

var (
	mistralIDs  = mistralCalls(seq(lit("[CALL_ID]"), callID), "mistral_ids")
	mistralArgs = mistralCalls(pattern{}, "mistral_args")
)

// mistralCalls repeats the marker before each name.
func mistralCalls(id pattern, name string) *Format {
	return &Format{
		names:  []string{name, "mistral"},
		marker: mistralMarker,
		open:   lit(mistralMarker), named: seq(id, lit("[ARGS]")), next: lit(mistralMarker),
		arguments: jsonObject{},
	}
}
