package crowdtest

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// StepSeconds is the length of a step.
const StepSeconds = 0.1

// A Run drives a crowd as a world would, and keeps a tally.
type Run struct {
	Crowd  *crowd.Crowd
	Level  *graph.Level
	Movers []*Mover // those that have not left
	Others []crowd.Other
	// Leave, if positive, is how near its goal a mover is removed.
	Leave   float64
	Workers int
	// Clock, if not nil, is read before and after the crowd's step.
	Clock func() float64
	Tally

	router   *route.Router
	searcher route.Searcher
	bySlot   map[crowd.Slot]*Mover
	added    uint64
	sorted   []*Mover
}

// A Mover is one body of a run.
type Mover struct {
	ID       uint64
	Slot     crowd.Slot
	Body     crowd.Body
	At, Goal graph.Vec
	Events   [crowd.Stranded + 1]int // how many of each kind

	sent     int       // the step at which it was last sent
	anchor   graph.Vec // where it last was more than 2 from the anchor before
	anchored int
	overlaps bool
}

// A Tally is what has been measured in a run.
type Tally struct {
	Steps, MoverSteps int
	Clocked           float64   // the clock's time within the crowd's steps
	Trips             []float64 // the seconds that each finished trip took, in order of arrival
	// Overlaps counts the mover-steps with another's centre nearer than three quarters of their radii together.
	Overlaps int
	// InAir is how many of those were made in flight, where bodies do not avoid each other.
	InAir int
	// Closest is the least distance between two centres, over their radii together. It is 1 if none touched.
	Closest float64
	// Leaps counts the steps of over 1.5 times a mover's speed, in space.
	Leaps int
	// OffMesh counts the mover-steps on foot that end over 1 cm from the ground.
	OffMesh int
	// LongestWait is the most seconds that a mover with a goal has stayed within 2 of one point.
	LongestWait float64
	Events      [crowd.Stranded + 1]int
}

// Seconds returns the time that has been stepped.
func (t *Tally) Seconds() float64 { return float64(t.Steps) * StepSeconds }

// Overlap returns the share of mover-steps that overlap.
func (t *Tally) Overlap() float64 { return float64(t.Overlaps) / float64(t.MoverSteps) }

// TimeFor returns the seconds by which a share of some movers had arrived, or +Inf. All must have set off at once.
func (t *Tally) TimeFor(share float64, movers int) float64 {
	if n := int(math.Ceil(share * float64(movers))); n <= len(t.Trips) {
		return t.Trips[n-1]
	}
	return math.Inf(1)
}

// NewRun returns a run with no movers.
func NewRun(l *graph.Level) *Run {
	return &Run{Crowd: crowd.New(l), Level: l, Workers: 1, Tally: Tally{Closest: 1}, router: route.New(l), bySlot: map[crowd.Slot]*Mover{}}
}

// SetLevel changes to another version of the level.
func (r *Run) SetLevel(l *graph.Level) {
	r.Level = l
	r.Crowd.SetLevel(l)
}

// Snap returns the spot for a point, open or closed. It panics if there is none.
func (r *Run) Snap(p graph.Vec) graph.Spot {
	at, ok := r.Level.SnapWith(p, r.Level.DefaultReach(), graph.MasterKey)
	if !ok {
		panic("crowdtest: a point is off the mesh")
	}
	return at
}

// Add adds a mover at rest.
func (r *Run) Add(at graph.Vec, b crowd.Body) *Mover {
	r.added++
	spot := r.Snap(at)
	m := &Mover{ID: r.added, Slot: r.Crowd.Add(r.added, spot, b), Body: b, At: spot.Pos}
	r.Movers, r.sorted, r.bySlot[m.Slot] = append(r.Movers, m), append(r.sorted, m), m
	return m
}

// Send gives a mover a goal, and a path to it.
func (r *Run) Send(m *Mover, to graph.Vec) {
	m.Goal, m.sent = to, r.Steps
	r.Crowd.Follow(m.Slot, r.PathTo(m, to))
}

// PathTo finds a mover's path to a point, from where it stands or will land.
func (r *Run) PathTo(m *Mover, to graph.Vec) crowd.Path {
	from := r.Crowd.Spot(m.Slot)
	if r.Crowd.State(m.Slot) == crowd.Flying {
		from.Pos = r.Crowd.Flight(m.Slot).To
	}
	found := r.search(from, r.Snap(to), m.Body)
	path := crowd.Path{Points: found.Points}
	for _, l := range found.Links {
		path.Links = append(path.Links, crowd.Link{Segment: l.Segment, Kind: l.Arc.Kind})
	}
	return path
}

func (r *Run) search(from, to graph.Spot, b crowd.Body) *route.Path {
	rules := route.Rules{Links: graph.AllLinks, Keys: b.Filter.Keys, Radius: b.Clearance}
	return r.searcher.LookUp(r.router.Terrain(r.Level, rules).Plain(), route.Query{From: from, Goals: []graph.Spot{to}})
}

func (r *Run) reaches(from, to graph.Spot) bool {
	return r.search(from, to, Body).Status == route.Complete
}

// Step steps the crowd, measures it, and gives new paths to those that want them.
func (r *Run) Step() {
	if r.Clock != nil {
		r.Clocked -= r.Clock()
	}
	_, events := r.Crowd.Step(StepSeconds, r.Others, r.Workers)
	if r.Clock != nil {
		r.Clocked += r.Clock()
	}
	r.Steps++
	r.MoverSteps += len(r.Movers)
	for _, m := range r.Movers {
		r.measure(m)
	}
	r.measureOverlaps()
	for _, e := range events {
		m := r.bySlot[e.Slot]
		r.Events[e.Kind]++
		m.Events[e.Kind]++
		if e.Kind == crowd.WantsPath {
			r.Crowd.Follow(m.Slot, r.PathTo(m, m.Goal))
		} else if e.Kind == crowd.Arrived && r.Leave == 0 {
			r.Trips = append(r.Trips, float64(r.Steps-m.sent)*StepSeconds)
		}
	}
	r.Movers = slices.DeleteFunc(r.Movers, func(m *Mover) bool {
		if r.Leave == 0 || m.At.Dist(m.Goal) > r.Leave {
			return false
		}
		r.Trips = append(r.Trips, float64(r.Steps-m.sent)*StepSeconds)
		r.Crowd.Remove(m.Slot)
		delete(r.bySlot, m.Slot)
		return true
	})
}

// Run steps for some seconds.
func (r *Run) Run(seconds float64) {
	for range int(math.Round(seconds / StepSeconds)) {
		r.Step()
	}
}

func (r *Run) measure(m *Mover) {
	at, state := r.Crowd.Spot(m.Slot).Pos, r.Crowd.State(m.Slot)
	if state != crowd.Flying && !r.onMesh(r.Crowd.Spot(m.Slot), m.Body.Filter) {
		r.OffMesh++
	}
	if at.Dist(m.At) > 1.5*m.Body.Speed*StepSeconds {
		r.Leaps++
	}
	if m.At = at; state == crowd.Resting || at.Dist(m.anchor) > 2 {
		m.anchor, m.anchored = at, r.Steps
	}
	r.LongestWait = max(r.LongestWait, float64(r.Steps-m.anchored)*StepSeconds)
}

func (r *Run) onMesh(s graph.Spot, f graph.Filter) bool {
	return s.Cell != graph.NoCell && r.Level.Allows(s.Cell, f) && r.Level.ClosestIn(s.Cell, s.Pos).Pos.Dist(s.Pos) <= 0.01
}

func (r *Run) measureOverlaps() {
	if len(r.sorted) != len(r.Movers) {
		r.sorted = slices.DeleteFunc(r.sorted, func(m *Mover) bool { return r.bySlot[m.Slot] != m })
	}
	for i := range r.sorted { // an insertion sort, since little changes in a step
		for k := i; k > 0 && r.sorted[k].At.X < r.sorted[k-1].At.X; k-- {
			r.sorted[k], r.sorted[k-1] = r.sorted[k-1], r.sorted[k]
		}
	}
	widest := 0.0
	for _, m := range r.sorted {
		widest = max(widest, m.Body.Radius)
	}
	for i, a := range r.sorted {
		for _, b := range r.sorted[i+1:] {
			if b.At.X-a.At.X > 2*widest {
				break
			}
			if math.Abs(b.At.Z-a.At.Z) > 2*widest {
				continue
			}
			if share := a.At.Dist(b.At) / (a.Body.Radius + b.Body.Radius); share < 1 {
				if r.Closest = min(r.Closest, share); share < 0.75 {
					a.overlaps, b.overlaps = true, true
				}
			}
		}
		if a.overlaps {
			if r.Overlaps++; r.Crowd.State(a.Slot) == crowd.Flying {
				r.InAir++
			}
		}
		a.overlaps = false
	}
}
