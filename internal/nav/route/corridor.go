package route

import (
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A corridor is what a search finds: the portals and links between a start and a goal.
type corridor struct {
	status Status
	goal   int // the goal that it leads to, or towards

	legs     []leg
	portals  []*side
	vertices []int32 // at which the search crossed the portals of the legs that are not straight
	pieces   []piece
}

// A leg is a stretch of a corridor that is travelled in one way.
type leg struct {
	kind       legKind
	from       place // over open ground
	to         graph.Vec
	first, end int32 // in portals or pieces
	straight   bool  // no walk is cheaper than the straight line, which crosses these portals
	link       graph.Arc
	share      float64 // of the link that is left to cross
}

type legKind uint8

const (
	overOpenGround   legKind = iota // through portals
	overClosedGround                // straight over pieces of cells that are closed, excluded or too near a wall
	overLink
)

func (c *corridor) reset(goal int) {
	*c = corridor{goal: goal, legs: c.legs[:0], portals: c.portals[:0], vertices: c.vertices[:0], pieces: c.pieces[:0]}
}

func (c *corridor) addLink(link *graph.Arc, share float64) {
	c.legs = append(c.legs, leg{kind: overLink, to: link.To.Pos, link: *link, share: share})
}

// addClosed adds a straight leg that need not be on the mesh.
func (c *corridor) addClosed(m *mesh, from graph.Spot, to graph.Vec) {
	if from.Pos == to {
		return
	}
	first := len(c.pieces)
	c.pieces, _ = m.cutByRaycast(c.pieces, from, to, graph.MasterKey)
	c.legs = append(c.legs, leg{kind: overClosedGround, to: to, first: int32(first), end: int32(len(c.pieces))})
}

// addStraight adds a straight leg over open ground. It must be the only one that is.
func (c *corridor) addStraight(from, to place, portals []*side) {
	c.portals = append(c.portals, portals...)
	c.legs = append(c.legs, leg{kind: overOpenGround, from: from, to: to.Pos, end: int32(len(portals)), straight: true})
}

// addOpen adds the leg over open ground that takes some steps over the graph, from the vertex v.
func (c *corridor) addOpen(g *portalGraph, from, to place, v int32, steps []cch.Step) {
	first, face, portals, vertices := len(c.portals), from.face, c.portals, c.vertices
	for i := 0; i <= len(steps); i++ {
		step := cch.Step{Element: to.face}
		if i < len(steps) {
			step = steps[i]
		}
		if step.Element != face {
			portals, vertices = append(portals, g.portals.At(uint32(v)).leaving(face)), append(vertices, v)
		}
		face, v = step.Element, step.To
	}
	c.portals, c.vertices = portals, vertices
	c.legs = append(c.legs, leg{kind: overOpenGround, from: from, to: to.Pos, first: int32(first), end: int32(len(portals))})
}
