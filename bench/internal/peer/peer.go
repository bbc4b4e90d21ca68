// Package peer builds and runs the C++ side of a comparison, and talks to it in text.
package peer

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Program is a running C++ program. It ends with its input.
type Program struct {
	// Err is the first failure to read or write. After it, all that is read is zero.
	Err error

	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// Start builds a program with some of Recast's libraries, and runs it with the path of a file of data
// as its argument. The file is gone once the program has written anything.
func Start(source, data []byte, libraries ...string) (*Program, error) {
	dir, err := os.MkdirTemp("", "kehai-peer-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program, file := filepath.Join(dir, "peer"), filepath.Join(dir, "data")
	build := exec.Command("c++", append([]string{"-std=c++17", "-O2", "-o", program, "-x", "c++", "-"}, libraries...)...)
	build.Stdin = bytes.NewReader(source)
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the Detour side, which needs a C++ compiler and librecast-dev: %w\n%s", err, out)
	}
	if err := os.WriteFile(file, data, 0o600); err != nil {
		return nil, err
	}

	p := &Program{cmd: exec.Command(program, file)}
	p.cmd.Stderr = os.Stderr
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	p.out = bufio.NewReader(out)
	if _, err := p.out.Peek(1); err != nil {
		p.Close()
		return nil, fmt.Errorf("starting the Detour side: %w", err)
	}
	return p, nil
}

// Close ends the program.
func (p *Program) Close() {
	p.in.Close()
	// It has said what went wrong, if anything did, on standard error.
	_ = p.cmd.Wait()
}

// Read scans the program's next words.
func (p *Program) Read(targets ...any) {
	if p.Err == nil {
		_, p.Err = fmt.Fscan(p.out, targets...)
	}
}

// ReadPoints reads a count, and then that many points.
func (p *Program) ReadPoints() []msg.Point {
	var count int
	p.Read(&count)
	points := make([]msg.Point, count)
	for i := range points {
		p.Read(&points[i][0], &points[i][1], &points[i][2])
	}
	return points
}

// Write sends text to the program.
func (p *Program) Write(text *bytes.Buffer) {
	if p.Err == nil {
		_, p.Err = text.WriteTo(p.in)
	}
}
