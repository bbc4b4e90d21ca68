package route

import (
	"math"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A network is the coarse graph that searches run on, for one set of shut gates. Its vertices
// are a few points on each portal of a floor, and the ends of links. Straight arcs join the
// vertices of each face. Vertices are numbered by their rank in the hierarchy, lowest first.
type network struct {
	*floor
	vertices []vertex
	ofFace   groups[int32] // each face's vertices, ascending
	arcs     groups[arc]   // by the vertex that they leave
	// owner is, by arc, the face that it crosses or, for a link, the complement of its index in
	// the level's Arcs.
	owner []int32
	// A vertex's arcs into nooks come last, from its entry in nookArcs on.
	nookArcs  []int32
	outOfNook []int32 // by face; see findNooks
	// probes are the nodes at which arcs read the field. Arcs and vertices refer to them by their
	// places in this list. It ascends up to nookProbes, and again through those that only nooks read.
	probes     []graph.NodeID
	nookProbes int
	inner      []int32 // the probes between the ends of arcs

	hierarchy func() *hierarchy

	mu      sync.Mutex
	islands map[areaSet]*islands
}

type vertex struct {
	pos graph.Vec
	// faces are the faces on either side, and portals the sides by which they are left here.
	// The end of a link has one face and no portal.
	faces, portals [2]int32
	probe          int32
}

type arc struct {
	to     int32
	length float32 // of a link, its cost
	inner  int32   // the first of its inner probes
	count  uint8   // of inner probes
	area   graph.AreaID
	// link holds the kind of a link, and is empty for a walk. A link is also listed at the
	// vertex where it lands, as incoming.
	link     graph.LinkKinds
	incoming bool
}

const (
	mostPortalVertices = 4
	// arcBudget is about the most arcs that a network has, unless its level is too large for that.
	arcBudget = 130_000
)

// portalVertices returns the number of vertices that a portal gets.
func (fl *floor) portalVertices(s *side) int { return fl.verticesOn(s.a.dist(s.b)) }

func (fl *floor) verticesOn(width float64) int {
	if width <= fl.pitch {
		return 1
	}
	return int(clamp(math.Ceil(width/fl.pitch), 1, mostPortalVertices))
}

// finestPitch returns the least distance between a portal's vertices that keeps a floor's network
// within arcBudget. More vertices choose better between ways round, and a small level can afford them.
func (fl *floor) finestPitch() float64 {
	spacing := fl.level.Spacing()
	trial := *fl
	for trial.pitch = min(spacing/2, fl.level.Metre()); trial.pitch < 4*spacing; trial.pitch *= 1.25 {
		arcs := 0
		for f := int32(0); int(f) < len(fl.faces) && arcs <= arcBudget; f++ {
			all := 0
			outline := fl.outline(f)
			for i := range outline {
				if outline[i].across != none {
					count := trial.portalVertices(&outline[i])
					arcs, all = arcs+2*all*count, all+count
				}
			}
		}
		if arcs <= arcBudget {
			break
		}
	}
	return trial.pitch
}
