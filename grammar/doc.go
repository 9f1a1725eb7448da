// Package grammar describes sets of texts, and says which tokens can go on with one.
//
// An [Expr] is built with constructors or read from GBNF by [Parse]. An [Engine], one for each
// vocabulary, makes a [Matcher] of it, which follows one reply.
//
// The files fall into four groups:
//
//   - Expressions: expr, node, build, factor and children, and a file for each special kind of
//     node: class, rule, meet, without, automaton, unordered and token.
//   - Derivatives: derive, union, alike, counts and witness. A matcher's state is the node that is
//     left to match, and each byte takes its derivative. Start reading at matcher, then derive.
//   - Masks: planner and relax split a state into pieces and write its recipe; a surveyor sorts the
//     vocabulary against one piece, and the engine keeps the survey.
//   - GBNF: scan, syntax, lexeme, parse and extension read it; print, chart and export write it.
//
// Invariants:
//
//   - Characters are code points, and only valid UTF-8 matches.
//   - Every node but one matches some text, so no allowed token leads to a dead end.
//   - There is no lexer and no longest-match rule. Ambiguity is legal, and costs polynomial time.
//   - Nodes are compared by a digest of their structure, so what an engine learns about a piece of
//     one grammar serves every other grammar with the same piece.
//   - Every question has a limit of steps (see [Budget]), every cache has a size, and there is no global table.
package grammar
