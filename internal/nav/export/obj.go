package export

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A model is the ground as faces that share their vertices and point up, in a file's axes.
type model struct {
	vertices [][3]float64
	numbers  map[[3]float64]uint32
	faces    [][][]uint32 // by area
	count    int
}

// model keeps flat polygons whole, unless triangles is set.
func (m *mesh) model(up graph.Axis, triangles bool) *model {
	out := &model{numbers: map[[3]float64]uint32{}, faces: make([][][]uint32, len(m.level.Areas()))}
	add := func(area graph.AreaID, corners []geom.Vec) {
		var numbers []uint32
		for _, p := range corners {
			numbers = append(numbers, out.vertex(up.Out(p)))
		}
		if up == graph.UpY {
			slices.Reverse(numbers)
		}
		if numbers = slices.Compact(numbers); numbers[0] == numbers[len(numbers)-1] {
			numbers = numbers[1:]
		}
		if len(numbers) >= 3 {
			out.faces[area], out.count = append(out.faces[area], numbers), out.count+1
		}
	}
	for _, f := range m.faces {
		if !triangles && m.isFlat(f) {
			add(m.area(f.polygon), m.lifted(f))
			continue
		}
		for _, t := range m.triangles(f, math.MaxInt32) {
			add(m.area(f.polygon), t[:])
		}
	}
	return out
}

// vertex rounds a point, so that what arithmetic left of one corner is one vertex again.
func (o *model) vertex(p [3]float64) uint32 {
	for i := range p {
		p[i] = math.Round(p[i]*1e5)/1e5 + 0
	}
	number, ok := o.numbers[p]
	if !ok {
		number = uint32(len(o.vertices))
		o.numbers[p], o.vertices = number, append(o.vertices, p)
	}
	return number
}

// obj writes areas as materials, and links as lines in groups that are named for their kinds.
func (m *mesh) obj(up graph.Axis) ([]byte, Summary, error) {
	o := m.model(up, false)
	groups := map[string][]byte{}
	var names []string
	for _, k := range m.links {
		name := k.Kind.String()
		if k.TwoWay {
			name += "_two_way"
		}
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = fmt.Appendf(groups[name], "l %d %d\n", o.vertex(up.Out(k.From))+1, o.vertex(up.Out(k.To))+1)
	}
	text := fmt.Appendf(nil, "# A navmesh from Kehai: %s up, %g to the metre, agent radius %g\no navmesh\n", up, m.level.Metre(), m.level.AgentRadius())
	for _, v := range o.vertices {
		text = append(text, 'v')
		for _, value := range v {
			text = strconv.AppendFloat(append(text, ' '), value, 'f', -1, 64)
		}
		text = append(text, '\n')
	}
	for area, faces := range o.faces {
		if len(faces) > 0 {
			text = fmt.Appendf(text, "usemtl %s\n", strings.Join(strings.Fields(m.level.Areas()[area]), " "))
		}
		for _, f := range faces {
			text = append(text, 'f')
			for _, number := range f {
				text = strconv.AppendUint(append(text, ' '), uint64(number)+1, 10)
			}
			text = append(text, '\n')
		}
	}
	if len(names) > 0 {
		text = append(text, "o links\n"...)
	}
	for _, name := range names {
		text = fmt.Appendf(text, "g %s\n%s", name, groups[name])
	}
	return text, Summary{Format: OBJ, Polygons: o.count, Links: len(m.links)}, nil
}
