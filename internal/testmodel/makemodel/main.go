// Command makemodel prints the path of a test model, which it makes first if need be.
package main

import (
	"fmt"
	"log"
	"os"

	"tcserve/internal/testmodel"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("Usage: makemodel NAME, such as ", testmodel.SmolLM360M, " or ", testmodel.Hybrid)
	}
	path, err := testmodel.Make(testmodel.Spec{Shape: testmodel.Shape(os.Args[1])})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
