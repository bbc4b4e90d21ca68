package route

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Corridor is what a search finds: the portals and links between a start and a goal. It holds
// for the ground that it was found on, and shares no memory with its Searcher.
type Corridor struct {
	Status Status
	Goal   int // the goal that it leads to, or towards

	mesh      *mesh
	legs      []leg
	crossings []crossing
	pieces    []piece
	openings  []opening // by crossing; only in a corridor that is asked for corners
	at        cursor
}

// A leg is a stretch of a corridor that is travelled in one way.
type leg struct {
	kind       legKind
	to         graph.Vec
	first, end int32 // in crossings or pieces
	link       graph.Arc
	share      float64 // of the link that is left to cross
}

type legKind uint8

const (
	overOpenGround   legKind = iota // through crossings, of which the first and last are the leg's ends
	overClosedGround                // straight over pieces of cells that are closed, excluded or too near a wall
	overLink
)

// A crossing is where the search went through a portal into a face. At a leg's end the portal is nil.
type crossing struct {
	at     geom.Vec2
	portal *side
	face   int32
}

// A cursor is a place in a corridor, and the leg and the crossing of that leg that are next.
type cursor struct {
	pos           graph.Vec
	leg, crossing int
}

// A Corner is a point to head straight for.
type Corner struct {
	Pos  graph.Vec
	Link *graph.Arc // if not nil, Pos is reached by this link; valid until the corridor is found anew
}

// AppendCorners appends up to n of the next corners of the shortest line through the corridor. The
// last of all is its end. Unlike a [Path], the line minds no costs within the corridor.
func (c *Corridor) AppendCorners(dst []Corner, n int) []Corner {
	for at := c.at; n > 0 && at.leg < len(c.legs); n-- {
		dst = append(dst, c.step(&at))
	}
	return dst
}

// Advance passes the next corner, if there is one.
func (c *Corridor) Advance() {
	if c.at.leg < len(c.legs) {
		c.step(&c.at)
	}
}

// step moves a cursor to its next corner.
func (c *Corridor) step(at *cursor) Corner {
	l := &c.legs[at.leg]
	for apex := at.pos.XZ(); l.kind == overOpenGround; {
		openings := c.openings[l.first+1 : l.end]
		i, end := nextCorner(apex, openings, at.crossing)
		if i == len(openings)-1 {
			break
		}
		// Portals that fan out from one corner give it once, and not at all if the leg ends there.
		apex, at.crossing = openings[i].end(end), i+1
		if near := 4 * c.mesh.inset; !apex.Within(at.pos.XZ(), near) && !apex.Within(l.to.XZ(), near) {
			at.pos = c.mesh.spot(c.crossings[int(l.first)+1+i].face, apex).Pos
			return Corner{Pos: at.pos}
		}
	}
	if *at = (cursor{pos: l.to, leg: at.leg + 1}); l.kind == overLink {
		return Corner{l.to, &l.link}
	}
	return Corner{Pos: l.to}
}

// rewind readies a corridor to be asked for corners. A funnel cannot turn back, so it drops the
// portals that the search crossed only to come straight back.
func (c *Corridor) rewind() {
	c.openings = resized(c.openings, len(c.crossings))
	for i := range c.legs {
		l := &c.legs[i]
		if l.kind != overOpenGround {
			continue
		}
		all := c.crossings[l.first:l.end]
		l.end = l.first
		for _, x := range all {
			if x.portal != nil && l.end-l.first > 1 && c.crossings[l.end-2].face == x.face {
				l.end--
				continue
			}
			if c.crossings[l.end], c.openings[l.end] = x, (opening{x.at, x.at}); x.portal != nil {
				c.openings[l.end] = c.mesh.opening(x.portal)
			}
			l.end++
		}
	}
}

func (c *Corridor) reset(m *mesh, from graph.Vec, goal int) {
	*c = Corridor{Goal: goal, mesh: m, legs: c.legs[:0], crossings: c.crossings[:0], pieces: c.pieces[:0], openings: c.openings, at: cursor{pos: from}}
}

func (c *Corridor) addLink(link *graph.Arc, share float64) {
	c.legs = append(c.legs, leg{kind: overLink, to: link.To.Pos, link: *link, share: share})
}

// addClosed adds a straight leg that need not be on the mesh.
func (c *Corridor) addClosed(from graph.Spot, to graph.Vec) {
	if from.Pos == to {
		return
	}
	first := len(c.pieces)
	c.pieces, _ = c.mesh.cutByRaycast(c.pieces, from, to, graph.MasterKey)
	c.legs = append(c.legs, leg{kind: overClosedGround, to: to, first: int32(first), end: int32(len(c.pieces))})
}

// addOpen adds the leg over open ground that takes some steps over the graph, from the vertex v.
func (c *Corridor) addOpen(g *portalGraph, from, to place, v int32, steps []cch.Step) {
	first, face := len(c.crossings), from.face
	c.crossings = append(c.crossings, crossing{from.Pos.XZ(), nil, face})
	enter := func(next int32) {
		if next != face {
			at := g.vertex(v).pos.XZ()
			c.crossings, face = append(c.crossings, crossing{at, g.portalNear(face, next, at), next}), next
		}
	}
	for _, step := range steps {
		enter(step.Element)
		v = step.To
	}
	enter(to.face)
	c.crossings = append(c.crossings, crossing{to.Pos.XZ(), nil, face})
	c.legs = append(c.legs, leg{kind: overOpenGround, to: to.Pos, first: int32(first), end: int32(len(c.crossings))})
}
