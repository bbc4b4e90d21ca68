//go:build linux || darwin

package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

//go:embed peer/peer.cpp
var peerSource []byte

// A peer is the running C++ program, with a navmesh loaded and a field set.
type peer struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	err error // the first failure to read or write; after it, all that is read is zero
}

// startPeer builds the C++ program and gives it the navmesh and the world's field. It returns
// its errors, so that its folder is removed.
func startPeer(navmesh string, world *routetest.World) (*peer, error) {
	dir, err := os.MkdirTemp("", "kehai-detour-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program, plain := filepath.Join(dir, "peer"), filepath.Join(dir, "navmesh.mset")
	build := exec.Command("c++", "-std=c++17", "-O2", "-o", program, "-x", "c++", "-", "-lDetour")
	build.Stdin = bytes.NewReader(peerSource)
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the Detour side, which needs a C++ compiler and librecast-dev: %w\n%s", err, out)
	}
	data, err := textfile.ReadBytes(navmesh, formats.MaxBytes)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(plain, data, 0o600); err != nil {
		return nil, err
	}

	p := &peer{cmd: exec.Command(program, plain)}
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
	if p.setField(world); p.err != nil {
		p.close()
		return nil, fmt.Errorf("giving Detour the field: %w", p.err)
	}
	return p, nil
}

func (p *peer) close() {
	p.in.Close()
	// It has said what went wrong, if anything did, on standard error.
	_ = p.cmd.Wait()
}

func (p *peer) read(targets ...any) {
	if p.err == nil {
		_, p.err = fmt.Fscan(p.out, targets...)
	}
}

func (p *peer) write(text *bytes.Buffer) {
	if p.err == nil {
		_, p.err = text.WriteTo(p.in)
	}
}

// setField gives each polygon the nearest of 64 costs to the field's mean over it.
func (p *peer) setField(world *routetest.World) {
	const areas = 64
	var count int
	p.read(&count)
	var text bytes.Buffer
	step := slices.Max(world.Avoid) / (areas - 1)
	for area := range areas {
		fmt.Fprintln(&text, 1+float64(area)*step)
	}
	for range count {
		fmt.Fprintln(&text, int(math.Round(meanOver(world, p.readPoints())/step)))
	}
	p.write(&text)
}

// meanOver returns the field's mean over a convex polygon, from the centres of a fan's triangles.
func meanOver(world *routetest.World, corners []msg.Point) float64 {
	var centre graph.Vec
	for _, c := range corners {
		centre = centre.Add(graph.UpY.In(c).Scale(1 / float64(len(corners))))
	}
	var sum, total float64
	for i := range corners {
		a, b := graph.UpY.In(corners[i]), graph.UpY.In(corners[(i+1)%len(corners)])
		if spot, ok := world.Level.Snap(a.Add(b).Add(centre).Scale(1.0/3), world.Level.DefaultReach()); ok {
			area := a.Sub(centre).Cross(b.Sub(centre)).Len()
			sum, total = sum+area*world.At(spot), total+area
		}
	}
	return sum / max(total, math.SmallestNonzeroFloat64)
}

func (p *peer) readPoints() []msg.Point {
	var count int
	p.read(&count)
	points := make([]msg.Point, count)
	for i := range points {
		p.read(&points[i][0], &points[i][1], &points[i][2])
	}
	return points
}

// paths has Detour answer the queries. Only Status, Points and Micros are set.
func (p *peer) paths(queries []msg.PathQuery) []msg.PathAnswer {
	var text bytes.Buffer
	fmt.Fprintln(&text, len(queries))
	for _, q := range queries {
		fmt.Fprintln(&text, q.From[0], q.From[1], q.From[2], q.To[0], q.To[1], q.To[2])
	}
	p.write(&text)
	answers := make([]msg.PathAnswer, len(queries))
	for i := range answers {
		var complete bool
		p.read(&answers[i].Micros, &complete)
		if answers[i].Points = p.readPoints(); p.err != nil {
			log.Fatalf("reading Detour's answer %d: %v", i+1, p.err)
		}
		if answers[i].Status = msg.PathPartial; complete {
			answers[i].Status = msg.PathComplete
		}
	}
	return answers
}
