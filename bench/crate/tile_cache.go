//go:build linux || darwin

package main

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"log"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/bench/internal/peer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

//go:embed peer/peer.cpp
var peerSource []byte

// A tileCache is the running C++ program, with a level's geometry baked.
type tileCache struct {
	*peer.Program
	radius float64
	layers int
}

func startTileCache(l *graph.Level) *tileCache {
	numbers := []float32{float32(l.AgentRadius()), float32(l.AgentHeight()), float32(l.Climb())}
	for _, t := range l.Geometry() {
		// Recast walks only on triangles that face up.
		if t[1].Sub(t[0]).Cross(t[2].Sub(t[0])).Y < 0 {
			t[1], t[2] = t[2], t[1]
		}
		for _, p := range t {
			numbers = append(numbers, float32(p.X), float32(p.Y), float32(p.Z))
		}
	}
	data := fatal.Must(binary.Append(nil, binary.NativeEndian, numbers))
	c := &tileCache{Program: fatal.Must(peer.Start(peerSource, data, "-lDetourTileCache", "-lDetour", "-lRecast")), radius: l.AgentRadius()}
	c.Read(&c.layers)
	return c
}

func (c *tileCache) run(t *trial) (added, removed outcome) {
	// DetourTileCache leaves growing an obstacle to its caller.
	box := t.crate.Grown(c.radius, 0)
	var text bytes.Buffer
	for _, p := range [][3]float64{graph.UpY.Out(box.Min), graph.UpY.Out(box.Max), t.from, t.to} {
		fmt.Fprintln(&text, p[0], p[1], p[2])
	}
	c.Write(&text)
	for _, o := range []*outcome{&added, &removed} {
		c.Read(&o.change, &o.path, &o.complete)
		o.points = c.ReadPoints()
	}
	if c.Err != nil {
		log.Fatalf("reading DetourTileCache's answer: %v", c.Err)
	}
	return added, removed
}
