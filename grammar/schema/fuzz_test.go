package schema_test

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
	"tcserve/grammar/schema/schematest"
)

// FuzzCompile checks that every schema which compiles gives a grammar that loads, has no dead
// ends, survives export and, if it is exact, admits only what the validator does. Most changes
// to a text only break its JSON, so such a text seeds a random schema instead.
func FuzzCompile(f *testing.F) {
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 6))
		f.Add(tangler{rng}.schema(1), seed)
		f.Add(schematest.Bounded(rng).String(), seed)
	}
	f.Add(`{"type": "STRING", "pattern": "^(?!a)[\\w.]{2,}$", "format": "email", "nullable": true}`, uint64(1))
	f.Add(`{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"items": [{"minimum": 0.5}], "maxItems": 0}}}`, uint64(2))
	f.Add(`{"$id": "http://a/b", "items": {"$ref": "c#d"}, "$defs": {"e": {"$id": "c", "$anchor": "d", "enum": [1e2, [0.10]]}}}`, uint64(1))
	f.Add(`{"type": "number", "exclusiveMinimum": -1.5e-7, "maximum": 2e21, "not": {"multipleOf": 0.03}}`, uint64(1))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 7))
		doc, err := chat.ParseJSON(text)
		if err != nil {
			compareWithValidator(t, tangler{rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(text)))))}, 3)
			return
		}
		o := schema.Options{Strict: seed&1 == 1, Arguments: seed&2 == 2}
		s, err := schema.Compile(doc, o)
		if err != nil {
			if !o.Strict && doc.Kind() == chat.Object {
				t.Fatalf("refused without strict: %v", err)
			}
			return
		}
		e := s.Value(schema.JSON)
		if gbnf, _ := grammar.Export(e); len(gbnf) < 1<<20 {
			if _, err := grammar.Parse(gbnf); err != nil {
				t.Fatalf("%v in\n%s", err, gbnf)
			}
		}
		for _, walk := range walks(t, rng, e, 2) {
			if err := s.Validate(chat.MustParseJSON(walk)); err != nil && len(s.Unenforced()) == 0 {
				t.Fatalf("admits %s: %v", walk, err)
			}
		}
	})
}
