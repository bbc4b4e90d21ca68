//go:build linux || darwin

package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"io"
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
}

// startPeer builds the C++ program in dir and gives it the navmesh and the world's field.
func startPeer(dir, navmesh string, world *routetest.World) (*peer, error) {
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
	if err := p.setField(world); err != nil {
		p.close()
		return nil, fmt.Errorf("giving Detour the field: %w", err)
	}
	return p, nil
}

func (p *peer) close() {
	p.in.Close()
	// It has said what went wrong, if anything did, on standard error.
	_ = p.cmd.Wait()
}

// setField gives each polygon the nearest of 64 costs to the field's mean over it.
func (p *peer) setField(world *routetest.World) error {
	const areas = 64
	var count int
	if _, err := fmt.Fscan(p.out, &count); err != nil {
		return err
	}
	var text bytes.Buffer
	step := slices.Max(world.Avoid) / (areas - 1)
	for area := range areas {
		fmt.Fprintln(&text, 1+float64(area)*step)
	}
	for range count {
		corners, err := p.readPoints()
		if err != nil {
			return err
		}
		fmt.Fprintln(&text, int(math.Round(meanOver(world, corners)/step)))
	}
	_, err := text.WriteTo(p.in)
	return err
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

func (p *peer) readPoints() ([]msg.Point, error) {
	var count int
	if _, err := fmt.Fscan(p.out, &count); err != nil {
		return nil, err
	}
	points := make([]msg.Point, count)
	for i := range points {
		if _, err := fmt.Fscan(p.out, &points[i][0], &points[i][1], &points[i][2]); err != nil {
			return nil, err
		}
	}
	return points, nil
}

// paths has Detour answer the queries. Only Status, Points and Micros are set.
func (p *peer) paths(queries []msg.PathQuery) ([]msg.PathAnswer, error) {
	var text bytes.Buffer
	fmt.Fprintln(&text, len(queries))
	for _, q := range queries {
		fmt.Fprintln(&text, q.From[0], q.From[1], q.From[2], q.To[0], q.To[1], q.To[2])
	}
	if _, err := text.WriteTo(p.in); err != nil {
		return nil, err
	}
	answers := make([]msg.PathAnswer, len(queries))
	for i := range answers {
		var complete bool
		_, err := fmt.Fscan(p.out, &answers[i].Micros, &complete)
		if err == nil {
			answers[i].Points, err = p.readPoints()
		}
		if err != nil {
			return nil, fmt.Errorf("reading Detour's answer %d: %w", i+1, err)
		}
		if answers[i].Status = msg.PathPartial; complete {
			answers[i].Status = msg.PathComplete
		}
	}
	return answers, nil
}
