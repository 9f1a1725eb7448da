package pool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tcserve/chat"
)

// vendorName matches no name at all, and the names of hosted models that clients send whatever they
// are told, often for side requests. Open weights such as gpt-oss are not among them.
var vendorName = regexp.MustCompile(`(?i)^(\w+/)?(|default|local-model|auto|opus|sonnet|haiku|o\d(-.*)?|coder-model|` +
	`(claude-|gemini-|codex-|chatgpt-|gpt-\d).*|qwen[\d.]*-(coder-)?(plus|max|flash|turbo)(-.*)?)$`)

// route returns the model that a name reaches. Every name reaches an only model.
func (p *Pool) route(name string) (*member, error) {
	names := make([]string, len(p.members))
	for i, m := range p.members {
		if names[i] = m.Listing.Name; strings.EqualFold(names[i], strings.TrimSuffix(name, ":latest")) || strings.EqualFold(names[i], name) {
			return m, nil
		}
	}
	for _, fits := range []func(*member) bool{
		func(m *member) bool { return strings.EqualFold(m.Given, name) },
		func(m *member) bool { return m.Answers(name) },
	} {
		if i := slices.IndexFunc(p.members, fits); i >= 0 {
			return p.members[i], nil
		}
	}
	if len(p.members) == 1 || vendorName.MatchString(name) {
		return p.members[0], nil
	}
	message := fmt.Sprintf("there is no model %.100q; this server has %s", name, strings.Join(names, ", "))
	return nil, &chat.Error{Kind: chat.NotFound, Field: "model", Message: message}
}
