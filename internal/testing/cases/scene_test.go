package cases

import (
	"fmt"
	"math"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A frame says how a scene, which is written in metres with y up, lies in its level.
type frame struct {
	up     graph.Axis
	metre  float64
	yaw    float64
	origin graph.Vec // in metres
}

var frames = map[string]frame{
	"plain":                 {metre: 1},
	"z up":                  {up: graph.UpZ, metre: 1},
	"centimetres":           {metre: 100},
	"far":                   {metre: 1, origin: graph.Vec{X: -81234.5, Y: 2500, Z: 40000.7}},
	"turned":                {metre: 1, yaw: 33},
	"a quarter turn":        {metre: 1, yaw: -90},
	"all of those together": {up: graph.UpZ, metre: 100, yaw: 200.5, origin: graph.Vec{X: 9001.3, Y: -70, Z: -20000}},
}

// A scene is a world in a frame. Its methods take and give metres in the scene's own coordinates.
type scene struct {
	frame
	*engine.Engine
	t *testing.T
}

func inEachFrame(t *testing.T, test func(t *testing.T, s *scene)) {
	t.Parallel()
	for name, f := range frames {
		t.Run(name, func(t *testing.T) { test(t, &scene{frame: f, t: t}) })
	}
}

func (f frame) vec(x, y, z float64) graph.Vec {
	sin, cos := math.Sincos(f.yaw * math.Pi / 180)
	return graph.Vec{X: cos*x - sin*z, Y: y, Z: sin*x + cos*z}.Add(f.origin).Scale(f.metre)
}

// at returns a point on the ground.
func (f frame) at(x, z float64) msg.Point { return f.up.Out(f.vec(x, 0, z)) }

// plan undoes at.
func (f frame) plan(p msg.Point) (x, z float64) {
	v := f.up.In(p).Scale(1 / f.metre).Sub(f.origin)
	sin, cos := math.Sincos(f.yaw * math.Pi / 180)
	return cos*v.X + sin*v.Z, cos*v.Z - sin*v.X
}

// A rect is x0, x1, z0 and z1.
type rect [4]float64

// floors returns a mesh of level floors.
func (f frame) floors(rects ...rect) *graph.Mesh {
	m := &graph.Mesh{Up: f.up, Metre: f.metre}
	for _, r := range rects {
		m.Polygons = append(m.Polygons, graph.Polygon{Corners: []graph.Vec{f.vec(r[0], 0, r[2]), f.vec(r[1], 0, r[2]), f.vec(r[1], 0, r[3]), f.vec(r[0], 0, r[3])}})
	}
	return m
}

// box returns an obstacle that stands on the ground, 3 m high.
func (f frame) box(name string, r rect) msg.ObstacleChange {
	middle, half := f.vec((r[0]+r[1])/2, 1.5, (r[2]+r[3])/2), graph.Vec{X: r[1] - r[0], Y: 3, Z: r[3] - r[2]}.Scale(f.metre/2)
	return msg.ObstacleChange{Name: name, Min: new(msg.Point(f.up.Out(middle.Sub(half)))), Max: new(msg.Point(f.up.Out(middle.Add(half)))), Yaw: f.yaw}
}

// gate returns a world file's lines for one shut gate, called door.
func (f frame) gate(r rect) string {
	b := f.box("", r)
	return fmt.Sprintf("gates:\n  door: {min: [%v, %v, %v], max: [%v, %v, %v], yaw: %v, shut: true}\n", b.Min[0], b.Min[1], b.Min[2], b.Max[0], b.Max[1], b.Max[2], b.Yaw)
}

// profile returns a world file's lines for red agents that give off threat.
func (f frame) profile(metres float64, settings string) string {
	return fmt.Sprintf("factions: {red: {}}\nprofiles: {npc: {threat: {range: %v, %s}}}\n", metres*f.metre, settings)
}

func (s *scene) build(m *graph.Mesh) *graph.Level {
	return testenv.Must(graph.Build(m, graph.Options{}))(s.t)
}

func (s *scene) open(worldFile string, m *graph.Mesh) {
	s.Engine = testenv.Must(engine.New([]byte("world: cases\n"+worldFile), s.build(m), engine.Options{}))(s.t)
	s.t.Cleanup(func() { testenv.Check(s.t, s.Close()) })
}

func (s *scene) accepted(ack msg.Ack, err error) msg.Ack {
	s.t.Helper()
	testenv.Check(s.t, msg.FirstError(ack, err))
	return ack
}

func (s *scene) set(changes ...msg.ObstacleChange) msg.Ack {
	s.t.Helper()
	return s.accepted(s.SetObstacles(s.t.Context(), changes))
}

func (s *scene) openDoor() {
	s.accepted(s.SetGates(s.t.Context(), []msg.GateChange{{Name: "door"}}))
}

func (s *scene) put(x, z float64) msg.Ack {
	s.t.Helper()
	return s.accepted(s.Put(s.t.Context(), []msg.Agent{{ID: 1, At: s.at(x, z), Faction: "red", Profile: "npc"}}))
}

func (s *scene) status() msg.Status { return testenv.Must(s.Status(s.t.Context()))(s.t) }

func (s *scene) ask(q msg.PathQuery) msg.PathAnswer {
	return testenv.Must(s.Path(s.t.Context(), []msg.PathQuery{q}))(s.t)[0]
}

func (s *scene) path(x0, z0, x1, z1 float64) msg.PathAnswer {
	return s.ask(msg.PathQuery{From: new(s.at(x0, z0)), To: s.at(x1, z1)})
}

func (s *scene) wantLength(path msg.PathAnswer, want, within float64) {
	s.t.Helper()
	if got := path.Length / s.metre; path.Status != msg.PathComplete || math.Abs(got-want) > within {
		s.t.Errorf("the path is %s with length %v, want %v; error %v", path.Status, got, want, path.Error)
	}
}

// wantValue checks a formula at a point.
func (s *scene) wantValue(asker msg.Asker, formula string, x, z, low, high float64) {
	s.t.Helper()
	answer := testenv.Must(s.Sample(s.t.Context(), []msg.SampleQuery{{Asker: asker, Formula: formula, At: new(s.at(x, z))}}))(s.t)[0]
	if answer.Error != nil || answer.Value < low || answer.Value > high {
		s.t.Errorf("%s at (%v,%v) is %v, want %v to %v; error %v", formula, x, z, answer.Value, low, high, answer.Error)
	}
}

// target returns an asker that names a point t.
func (s *scene) target(x, z float64) msg.Asker {
	return msg.Asker{Points: map[string]msg.Point{"t": s.at(x, z)}}
}

func (s *scene) best(q msg.BestQuery) msg.BestAnswer {
	s.t.Helper()
	q.Radius *= s.metre
	answer := testenv.Must(s.Best(s.t.Context(), []msg.BestQuery{q}))(s.t)[0]
	if answer.Error != nil {
		s.t.Fatal(answer.Error)
	}
	return answer
}

// metres is Sprintf for lengths.
func (f frame) metres(format string, lengths ...float64) string {
	var args []any
	for _, length := range lengths {
		args = append(args, length*f.metre)
	}
	return fmt.Sprintf(format, args...)
}
