// Package grammar describes sets of texts and turns them into token masks.
package grammar

import "errors"

func Parse(string) (Expr, error)                   { return Expr{}, errors.New("Parse has not landed yet") }
func Print(Expr) string                            { return "" }
func Export(Expr) (gbnf string, weakened []string) { return "", nil }
func spellTerminal(n *node) string                 { return n.text }
