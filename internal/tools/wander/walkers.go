package wander

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxIdleLegs is how many edges in a row a walker may meet without getting
// anywhere. One that is wedged like that makes for the middle of its cell.
const maxIdleLegs = 8

// Walkers go straight and bounce off walls like billiard balls,
// which keeps them evenly spread however long they walk. They take no links, ignore each
// other, and know of no solids but those in their ground's level. They are for one goroutine.
type Walkers struct {
	ground  *Ground
	rng     *rand.Rand
	all     []walker
	flat    bool    // the whole level is at one height
	fetched float64 // keeps the compiler from dropping fetch's loads
}

// A walker knows how far it is from leaving its cell, so most steps don't look
// at the mesh.
type walker struct {
	pos  graph.Vec
	dir  graph.Vec // of length 1 in plan; Y is the rise of this leg
	left float64   // in plan, to the exit
	cell graph.CellID
	next graph.CellID // where it will be after the exit: the same cell, if that is a wall
	wall [2]float32   // the way that wall runs in plan, or zero at a corner
}

// New returns n walkers, spread evenly over the ground.
func New(ground *Ground, n int, seed uint64) *Walkers {
	ws := &Walkers{ground: ground, rng: rand.New(rand.NewPCG(seed, 1)), all: make([]walker, n)}
	ws.flat = ground.level.Bounds().Min.Y == ground.level.Bounds().Max.Y
	ws.Scatter()
	return ws
}

// Scatter gives every walker a new random place and heading.
func (ws *Walkers) Scatter() {
	for i := range ws.all {
		spot := ws.ground.Pick(ws.rng)
		sin, cos := math.Sincos(2 * math.Pi * ws.rng.Float64())
		ws.all[i] = walker{pos: spot.Pos, cell: spot.Cell, dir: graph.Vec{X: cos, Z: sin}}
		ws.aim(&ws.all[i])
	}
}

// Len returns the number of walkers.
func (ws *Walkers) Len() int { return len(ws.all) }

// Spot returns where walker i is. Its height is the ground's at the edges of a
// cell, and changes evenly between them.
func (ws *Walkers) Spot(i int) graph.Spot { return ws.all[i].spot() }

// Pos is Spot for the position alone, which the caller must not change.
func (ws *Walkers) Pos(i int) *graph.Vec { return &ws.all[i].pos }

func (w *walker) spot() graph.Spot { return graph.Spot{Pos: w.pos, Cell: w.cell} }

// Facing returns the heading of walker i, in degrees from 0 to 360.
func (ws *Walkers) Facing(i int) float64 { return Facing(ws.all[i].dir) }

// Facing returns the heading of a direction, in degrees from 0 to 360.
func Facing(dir graph.Vec) float64 {
	return math.Mod(math.Atan2(dir.Z, dir.X)*180/math.Pi+360, 360)
}

// Step moves every walker that far, measured in plan. It doesn't allocate.
func (ws *Walkers) Step(distance float64) {
	const group = 256
	var room [group]crossing
	for walkers := range slices.Chunk(ws.all, group) {
		// Which of them meet an edge is a coin toss, so they are listed without a branch.
		n := 0
		for i := range walkers {
			w := &walkers[i]
			room[uint8(n)].walker = w
			stays := math.Float64bits(distance-w.left) >> 63
			w.advance(math.Float64frombits(math.Float64bits(distance) & -stays))
			n += int(1 - stays)
		}
		crossings := room[:n]
		for i := range crossings {
			crossings[i].distance, crossings[i].idle = distance, 0
		}
		for len(crossings) > 0 {
			ws.fetch(crossings)
			n = 0
			for i := range crossings {
				if c := &crossings[i]; ws.cross(c) {
					crossings[n] = *c
					n++
				}
			}
			crossings = crossings[:n]
		}
	}
}

// A crossing is a walker that meets an edge within the rest of its step.
type crossing struct {
	*walker
	distance float64
	idle     int // the edges in a row that it has met without getting anywhere
}

// fetch reads the cells that walkers are about to enter. On a large level each
// is a cache miss, and in short loops the misses overlap.
func (ws *Walkers) fetch(crossings []crossing) {
	level, sum := ws.ground.level, 0.0
	for i := range crossings {
		sum += float64(len(level.Edges(crossings[i].next)))
	}
	for i := range crossings {
		prefetch.Slice(level.Edges(crossings[i].next))
	}
	for i := 0; i < len(crossings) && !ws.flat; i++ {
		sum += level.Height(crossings[i].next, crossings[i].pos.X, crossings[i].pos.Z)
	}
	ws.fetched = sum
}

func (w *walker) advance(distance float64) {
	w.pos.X += w.dir.X * distance
	w.pos.Y += w.dir.Y * distance
	w.pos.Z += w.dir.Z * distance
	w.left -= distance
}

// cross takes a walker past its next edge, and reports whether its step meets another. If not, it ends the step.
func (ws *Walkers) cross(c *crossing) (again bool) {
	level, w := ws.ground.level, c.walker
	if c.idle++; w.left > level.Metre()*1e-4 {
		c.idle = 0
	}
	c.distance -= w.left
	w.advance(w.left)
	switch {
	case c.idle > maxIdleLegs:
		ws.turnInward(w)
		ws.aim(w)
		return false
	case w.next != w.cell:
		if w.cell = w.next; !ws.flat {
			w.pos.Y = level.Height(w.cell, w.pos.X, w.pos.Z)
		}
	case w.wall != [2]float32{}:
		w.bounce(graph.Vec{X: float64(w.wall[0]), Z: float64(w.wall[1])})
	default:
		ws.turnInward(w) // out of a corner
	}
	if ws.aim(w); w.left <= c.distance {
		return true
	}
	w.advance(c.distance)
	return false
}

// bounce mirrors the heading in a wall that runs along the given direction.
func (w *walker) bounce(wall graph.Vec) {
	along := 2 * (w.dir.X*wall.X + w.dir.Z*wall.Z) / (wall.X*wall.X + wall.Z*wall.Z)
	w.dir.X, w.dir.Z = along*wall.X-w.dir.X, along*wall.Z-w.dir.Z
}

// aim starts a leg: the walker's way across its cell.
func (ws *Walkers) aim(w *walker) {
	var cast graph.Raycast
	level := ws.ground.level
	cast.StartHeading(level, w.spot(), w.dir, 0)
	w.left, w.next = cast.Distance(), w.cell
	if exit := cast.Exit(); exit != nil {
		w.next = exit.Across // fetch will read that cell
	} else if cast.Next() {
		w.next = cast.Cell()
	}
	if w.next == w.cell || !ws.ground.Has(w.next) {
		wall := cast.ExitDirection()
		w.next, w.wall = w.cell, [2]float32{float32(wall.X), float32(wall.Z)}
	}
	if w.dir.Y = 0; ws.flat {
		return
	}
	if rise := level.Height(w.cell, w.pos.X+w.dir.X*w.left, w.pos.Z+w.dir.Z*w.left) - w.pos.Y; rise != 0 && w.left > 0 {
		w.dir.Y = rise / w.left
	}
}

func (ws *Walkers) turnInward(w *walker) {
	edges := ws.ground.level.Edges(w.cell)
	var sum graph.Vec
	for i := range edges {
		sum = sum.Add(edges[i].A.Sub(w.pos))
	}
	if length := math.Hypot(sum.X, sum.Z); length > 0 {
		w.dir = graph.Vec{X: sum.X / length, Z: sum.Z / length}
	}
}
