package influence

import (
	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Cone is the directions in plan within an angle of a facing.
type Cone struct {
	apex, facing geom.Vec2
	cosine       float64 // of half the angle
}

// NewCone returns the cone of a full angle of up to 360 degrees, about a facing
// of 0 to 360 degrees.
func NewCone(apex graph.Vec, facing, degrees float64) Cone {
	return Cone{apex: apex.XZ(), facing: direction(facing), cosine: direction(degrees / 2).X}
}

func direction(degrees float64) geom.Vec2 {
	sin, cos := detmath.Sincos(degrees)
	return geom.Vec2{X: cos, Z: sin}
}

// Contains reports whether p is in the cone, its sides and apex included.
func (c *Cone) Contains(p graph.Vec) bool {
	away := p.XZ().Sub(c.apex)
	return c.facing.Dot(away) >= float64((c.cosine-1e-12)*away.Len())
}
