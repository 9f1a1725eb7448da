// Package parser turns a model's way of writing thought and calls into the grammar of a whole
// reply, and the streaming parser that reads it.
//
// A [Format] declares the markup around calls, and a [Frame] the markup around thought and answer.
// Both are made of patterns, which serve three ways: as grammar, as matchers over a stream, and as
// text to write. So the grammar and the parser cannot drift apart:
//
//   - Whatever the grammar admits, the parser reads as calls that fit their schemas.
//   - Events do not depend on how the text is split into tokens.
//   - Patterns are bounded, so the parser holds back little and takes linear time.
//   - The parser closes nothing that the model did not close.
//
// With no grammar, a [Format.Unconstrained] holds calls until the reply ends, and then reads them
// with the same patterns or delivers them as text.
package parser
