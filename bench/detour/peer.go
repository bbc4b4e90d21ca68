//go:build linux || darwin

package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/bench/internal/peer"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

//go:embed peer/peer.cpp
var peerSource []byte

// A detourPeer is the running C++ program, with a navmesh loaded and a field set.
type detourPeer struct{ *peer.Program }

// startPeer builds the C++ program and gives it the navmesh and the world's field.
func startPeer(navmesh string, world *routetest.World) *detourPeer {
	p := &detourPeer{fatal.Must(peer.Start(peerSource, fatal.Must(textfile.ReadBytes(navmesh, formats.MaxBytes)), "-lDetour"))}
	if p.setField(world); p.Err != nil {
		log.Fatalf("giving Detour the field: %v", p.Err)
	}
	return p
}

// setField gives each polygon the nearest of 64 costs to the field's mean over it.
func (p *detourPeer) setField(world *routetest.World) {
	const areas = 64
	var count int
	p.Read(&count)
	var text bytes.Buffer
	step := slices.Max(world.Avoid) / (areas - 1)
	for area := range areas {
		fmt.Fprintln(&text, 1+float64(area)*step)
	}
	for range count {
		fmt.Fprintln(&text, int(math.Round(meanOver(world, p.ReadPoints())/step)))
	}
	p.Write(&text)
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

// paths has Detour answer the queries, with the field or without. Only Status, Points and Micros are set.
func (p *detourPeer) paths(queries []msg.PathQuery, withField bool) []msg.PathAnswer {
	var text bytes.Buffer
	kind := "plain"
	if withField {
		kind = "path"
	}
	fmt.Fprintln(&text, kind, len(queries))
	for _, q := range queries {
		fmt.Fprintln(&text, q.From[0], q.From[1], q.From[2], q.To[0], q.To[1], q.To[2])
	}
	p.Write(&text)
	answers := make([]msg.PathAnswer, len(queries))
	for i := range answers {
		var complete bool
		p.Read(&answers[i].Micros, &complete)
		if answers[i].Points = p.ReadPoints(); p.Err != nil {
			log.Fatalf("reading Detour's answer %d: %v", i+1, p.Err)
		}
		if answers[i].Status = msg.PathPartial; complete {
			answers[i].Status = msg.PathComplete
		}
	}
	return answers
}
