// Package influence computes agent maps: the sparse, fixed-point weights that
// one source of one kind lays on a level's nodes.
//
// A map is a pure function of the level, the Emission, the anchor and the shut
// gates that affect it, and is the same on every architecture. So
// maps can be computed anywhere, cached, shared between agents, and subtracted
// exactly as they were added.
package influence

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Version names the results of the kernels. It rises whenever some map would
// come out differently, since maps of two versions must never meet in a layer.
const Version = 3

// The fixed-point scales. A layer's value is its sum of weight times strength,
// over WeightOne * StrengthOne.
const (
	WeightOne   = 1 << 15
	StrengthOne = 256
)

// MaxMapNodes bounds the nodes that an Emission may cover, as estimated from
// its range and the level's spacing. Check refuses a longer range.
const MaxMapNodes = 400_000

// A Spread says which distance an Emission falls off with.
type Spread uint8

// The spreads.
const (
	Walk        Spread = iota // over the mesh, round what is in the way
	Sight                     // straight, to the nodes seen
	SightOrWalk               // straight where seen, walking where hidden
	Radial                    // straight, whatever is between
)

// SpreadNames holds the name of each Spread in a world file.
var SpreadNames = []string{"walk", "sight", "sight_or_walk", "radial"}

func (s Spread) String() string {
	if int(s) < len(SpreadNames) {
		return SpreadNames[s]
	}
	return fmt.Sprintf("spread(%d)", uint8(s))
}

// An Emission defines what a profile gives off of one kind. Lengths are in the
// level's units. No field has a default: whoever builds one fills them in.
type Emission struct {
	Range  float64
	Curve  Curve
	Spread Spread
	// Exact anchors the map at the agent's position, not at its node.
	Exact bool
	// Cone is the full angle, in degrees, about the agent's facing, outside
	// which nodes get nothing. 0 means all round.
	Cone float64
	// Eye is the height above the anchor that sight starts from.
	Eye float64
	// Links are the kinds of link that walking influence flows through.
	Links graph.LinkKinds
	// Exclude lists the areas that the influence neither enters nor crosses.
	Exclude []graph.AreaID
	// Reach is how an exact anchor snaps to the mesh.
	Reach graph.Reach
}

// Check reports what, if anything, keeps e from being used on l.
func (e *Emission) Check(l *graph.Level) error {
	if err := e.checkAlone(); err != nil {
		return err
	}
	if limit := MaxRange(l); e.Range > limit {
		return fmt.Errorf("range %g would cover more than %d nodes; keep it within %.0f, or import the level with a wider spacing", e.Range, MaxMapNodes, math.Floor(limit))
	}
	return nil
}

// MaxRange returns the range at which a map on open floor holds MaxMapNodes
// nodes. It is infinite on a level that has no more nodes than that.
func MaxRange(l *graph.Level) float64 {
	if l.NumNodes() <= MaxMapNodes {
		return math.Inf(1)
	}
	const nodesPerCell = 2
	return l.Spacing() * math.Sqrt(MaxMapNodes/(nodesPerCell*math.Pi))
}

// maxLength keeps the squares of lengths finite.
const maxLength = 1e12

func isLength(x float64) bool { return x >= 0 && x <= maxLength }

func (e *Emission) checkAlone() error {
	switch {
	case !isLength(e.Range) || e.Range == 0:
		return fmt.Errorf("range is %g; it must be above 0 and at most %g", e.Range, maxLength)
	case e.Spread > Radial:
		return fmt.Errorf("unknown %v", e.Spread)
	case !(e.Cone >= 0 && e.Cone <= 360):
		return fmt.Errorf("cone is %g; give its full angle, up to 360 degrees", e.Cone)
	case !isLength(e.Eye):
		return fmt.Errorf("eye is %g; give a height of 0 or more", e.Eye)
	case !isLength(e.Reach.Side) || !isLength(e.Reach.Vertical):
		return fmt.Errorf("the snapping reach is %g sideways and %g vertically; both must be 0 or more", e.Reach.Side, e.Reach.Vertical)
	}
	return e.Curve.Check()
}

// emissionRecord is the fixed part of an Emission's binary form. The curve's
// points follow it.
type emissionRecord struct {
	Version, Spread, Shape, Exact, Links, Points uint8
	Range, Power, Cone, Eye, Side, Vertical      float64
	Exclude                                      graph.AreaSet
}

// AppendBinary appends e's canonical bytes, which identify it: they do not
// depend on the order of Exclude or on fields that the curve's shape ignores.
func (e *Emission) AppendBinary(dst []byte) ([]byte, error) {
	if err := e.checkAlone(); err != nil {
		return dst, err
	}
	r := emissionRecord{
		Version: Version, Spread: uint8(e.Spread), Shape: uint8(e.Curve.Shape), Links: uint8(e.Links),
		Range: e.Range, Cone: e.Cone, Eye: e.Eye, Side: e.Reach.Side, Vertical: e.Reach.Vertical,
		Exclude: graph.AreaSetOf(e.Exclude),
	}
	if e.Exact {
		r.Exact = 1
	}
	var points [][2]float64
	switch e.Curve.Shape {
	case Power:
		r.Power = e.Curve.Power
	case Points:
		points = e.Curve.Points
		r.Points = uint8(len(points))
	}
	dst, err := binary.Append(dst, binary.LittleEndian, &r)
	if err != nil {
		return dst, err
	}
	return binary.Append(dst, binary.LittleEndian, points)
}

// UnmarshalBinary reads what AppendBinary wrote, and nothing else. On error it
// leaves e as it was.
func (e *Emission) UnmarshalBinary(data []byte) error {
	if len(data) > 0 && data[0] != Version {
		return fmt.Errorf("the emission is of version %d and this program computes version %d; run the same release everywhere", data[0], Version)
	}
	var r emissionRecord
	n, err := binary.Decode(data, binary.LittleEndian, &r)
	if err != nil {
		return fmt.Errorf("the emission is cut short: %w", err)
	}
	read := Emission{
		Range: r.Range, Curve: Curve{Shape: Shape(r.Shape), Power: r.Power}, Spread: Spread(r.Spread),
		Exact: r.Exact != 0, Cone: r.Cone, Eye: r.Eye, Links: graph.LinkKinds(r.Links),
		Reach: graph.Reach{Side: r.Side, Vertical: r.Vertical},
	}
	if r.Points > 0 {
		read.Curve.Points = make([][2]float64, r.Points)
		if _, err := binary.Decode(data[n:], binary.LittleEndian, read.Curve.Points); err != nil {
			return fmt.Errorf("the emission's curve is cut short: %w", err)
		}
	}
	for a := range 256 {
		if r.Exclude.Has(graph.AreaID(a)) {
			read.Exclude = append(read.Exclude, graph.AreaID(a))
		}
	}
	canonical, err := read.AppendBinary(nil)
	if err != nil {
		return err
	}
	if !slices.Equal(canonical, data) {
		return errors.New("the emission has stray bytes")
	}
	*e = read
	return nil
}
