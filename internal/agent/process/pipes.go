package process

import (
	"os"
	"os/exec"
)

// Pipes are this end of a program's standard input and output. Unlike os/exec's, they stay open when
// it exits, so its last words can be read.
type Pipes struct{ Input, Output *os.File }

// StartPiped is Start for a program that is spoken to.
func StartPiped(command *exec.Cmd) (*Process, *Pipes, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		input.Close()
		return nil, nil, err
	}
	defer stdout.Close()
	pipes := &Pipes{input, output}
	command.Stdin, command.Stdout = stdin, stdout
	p, err := Start(command)
	if err != nil {
		pipes.Close()
		return nil, nil, err
	}
	return p, pipes, nil
}

// Close closes both.
func (p *Pipes) Close() {
	p.Input.Close()
	p.Output.Close()
}
