// Command maskbench compares our matcher with llguidance on a MaskBench file: how many schemas
// each holds, and how long its masks take. docs/grammars.md gives the method.
//
// It runs in the repository's root. It needs cargo, and pip unless -vocab names a file.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"

	"tcserve/grammar"
)

// buildDir holds the llguidance driver and the fetched vocabulary.
const buildDir = ".build/maskbench"

type options struct {
	data, vocabulary string
	every, offset    int
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.data, "data", "", "the schemas and instances, as FILE.jsonl or FILE.jsonl.gz")
	flag.StringVar(&o.vocabulary, "vocab", "", "a .tiktoken file (default: Qwen's, fetched with pip)")
	flag.IntVar(&o.every, "every", 1, "run a sample: one schema in this many")
	flag.IntVar(&o.offset, "offset", 0, "which sample, from 0 to one less than -every")
	flag.Parse()
	if err := run(o); err != nil {
		log.Fatal("maskbench: ", err)
	}
}

func run(o options) error {
	if o.data == "" {
		return errors.New("name the data: make maskbench DATA=FILE.jsonl.gz")
	}
	if o.offset < 0 || o.offset >= o.every {
		return errors.New("-offset must be from 0 to one less than -every")
	}
	cases, err := readCases(o.data, o.every, o.offset)
	if err != nil {
		return err
	}
	tokenizer, err := loadTokenizer(o.vocabulary)
	if err != nil {
		return fmt.Errorf("reading the vocabulary: %w", err)
	}
	for i := range cases {
		cases[i].tokenize(tokenizer)
	}
	driver, version, err := buildDriver()
	if err != nil {
		return fmt.Errorf("building the llguidance driver: %w", err)
	}

	log.Printf("Timing llguidance %s on %d schemas and %d tokens", version, len(cases), tokenizer.vocab.Len())
	theirs, err := runDriver(driver, tokenizer, cases)
	if err != nil {
		return fmt.Errorf("running llguidance: %w", err)
	}
	log.Print("Timing tcserve")
	runtime.GOMAXPROCS(1) // The garbage collector shares the one thread, so its work is counted.
	engine := grammar.NewEngine(tokenizer.vocab)
	cold := measureAll(engine, cases)
	warm := measureAll(engine, cases)
	return report(os.Stdout, cases, cold, warm, theirs, engine.CacheSize())
}
