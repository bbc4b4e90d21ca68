package viewer

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const yardWorld = `
world: yard
factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}
profiles:
  soldier:
    threat: {range: 10}
routes:
  careful: {avoid: 20 * threat(enemies)}
gates:
  door: {min: [90, 0, 18], max: [91, 3, 20]}
`

// A yard is a world in this process, whose ticks a Viewer can show.
type yard struct {
	tb     testing.TB
	world  *inprocess.World
	now    time.Time
	latest snapshot.Latest
}

// yardLevel is 200 by 40 m, centred on the origin, so that the scene's coordinates are the level's.
func yardLevel(tb testing.TB) *graph.Level {
	return testlevel.Build(tb, 2, testlevel.Rect(-100, 100, -20, 20, 0))
}

func newYard(tb testing.TB) *yard {
	y := &yard{tb: tb}
	y.load(yardWorld, yardLevel(tb))
	return y
}

// load replaces the world with an empty one.
func (y *yard) load(source string, level *graph.Level) {
	cfg, err := config.Parse("yard.yaml", []byte(source), level)
	testenv.Check(y.tb, err)
	y.now = time.Now()
	world := inprocess.New(cfg, func() time.Time { return y.now })
	y.tb.Cleanup(func() { _ = world.Close() })
	y.world = world
	y.latest.Set(world.Snapshot())
}

func soldier(id msg.AgentID, faction string, x, y, z float64) msg.Agent {
	return msg.Agent{ID: id, At: msg.Point{x, y, z}, Faction: faction, Profile: "soldier"}
}

// put makes a tick that has the agents.
func (y *yard) put(agents ...msg.Agent) msg.Tick {
	return y.publish(y.world.Put(y.tb.Context(), agents))
}

// walk lets some tick periods pass.
func (y *yard) walk(steps int) {
	for range steps {
		y.now = y.now.Add(time.Second / config.DefaultTickRate)
		y.latest.Set(y.world.Snapshot())
	}
}

func (y *yard) publish(ack msg.Ack, err error) msg.Tick {
	if err != nil || ack.Refused > 0 {
		y.tb.Fatalf("%v %v", err, ack.Errors)
	}
	y.latest.Set(y.world.Snapshot())
	return ack.Tick
}

// options are those of a viewer of the yard.
func (y *yard) options() Options { return Options{Worlds: fixed{&y.latest}} }

// fixed is one world, whose ticks a test sets.
type fixed struct{ latest *snapshot.Latest }

func (fixed) Home() Address   { return Address{World: "yard"} }
func (fixed) Names() []string { return []string{"yard"} }
func (fixed) Instances(context.Context, string, string) ([]msg.Instance, error) {
	return nil, nil
}
func (f fixed) Open(context.Context, Address) (*Feed, error) {
	return &Feed{Latest: f.latest, Close: func() {}}, nil
}

func newViewer(tb testing.TB, o Options) *Viewer {
	v, err := New(o)
	testenv.Check(tb, err)
	tb.Cleanup(v.Close)
	return v
}

// serve returns the URL of a viewer on loopback.
func serve(tb testing.TB, o Options) string {
	server := httptest.NewServer(newViewer(tb, o))
	tb.Cleanup(server.Close)
	return server.URL
}

// A page plays a browser's part of the protocol.
type page struct {
	tb     testing.TB
	ctx    context.Context
	conn   *websocket.Conn
	serial int
	chunks map[int]*pageChunk
	boxes  map[uint32][]float32 // by slot
}

// A pageChunk is what a page holds of a chunk.
type pageChunk struct {
	nodes []graph.Vec
	heat  []float64
	cells int
}

func openPage(tb testing.TB, url string) *page {
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	tb.Cleanup(cancel)
	conn, _, err := websocket.Dial(ctx, url+"/live", nil) //nolint:bodyclose // Dial has closed it
	testenv.Check(tb, err)
	conn.SetReadLimit(-1)
	tb.Cleanup(func() { _ = conn.CloseNow() })
	return &page{tb: tb, ctx: ctx, conn: conn}
}

// ask replaces the subscription, and returns the frame that answers it.
func (p *page) ask(q subscription) *frame {
	p.tb.Helper()
	p.serial++
	q.Serial = p.serial
	f := p.exchange(message{Subscription: &q, Drawn: true})
	if f.Serial != p.serial {
		p.tb.Fatalf("the frame answers subscription %d, not %d", f.Serial, p.serial)
	}
	return f
}

func (p *page) next() *frame { return p.exchange(message{Drawn: true}) }

func (p *page) exchange(m message) *frame {
	testenv.Check(p.tb, wsjson.Write(p.ctx, p.conn, m))
	_, data, err := p.conn.Read(p.ctx)
	testenv.Check(p.tb, err)
	end := 4 + binary.LittleEndian.Uint32(data)
	f := &frame{body: data[end:]}
	testenv.Check(p.tb, json.Unmarshal(data[4:end], &f.header))
	for name, section := range f.Sections {
		if (int(end)+section[0])%8 != 0 {
			p.tb.Errorf("%s is not aligned", name)
		}
	}

	p.take(f)
	return f
}

func (p *page) take(f *frame) {
	if f.Scene != nil {
		p.chunks, p.boxes = map[int]*pageChunk{}, map[uint32][]float32{}
	}
	for _, id := range f.GoneChunks {
		delete(p.chunks, id)
	}
	for _, info := range f.Chunks {
		c := &pageChunk{heat: make([]float64, info.Nodes), cells: len(array[uint8](f, fmt.Sprint(info.ID, ".areas")))}
		for v := range slices.Chunk(array[float32](f, fmt.Sprint(info.ID, ".vertices"))[:3*info.Nodes], 3) {
			c.nodes = append(c.nodes, testlevel.At(float64(v[0]), float64(v[1]), float64(v[2])))
		}
		p.chunks[info.ID] = c
	}
	codes := array[uint16](f, "heat")
	for _, id := range array[uint32](f, "heatChunks") {
		for n := range p.chunks[int(id)].heat {
			p.chunks[int(id)].heat[n], codes = decodeHeat(codes[0]), codes[1:]
		}
	}
	values := array[float32](f, "boxes")
	for i, slot := range array[uint32](f, "boxes.slots") {
		if p.boxes[slot] = values[8*i:][:8]; p.boxes[slot][7] == 0 {
			delete(p.boxes, slot)
		}
	}
}

func (p *page) hottest() (most float64) {
	for _, c := range p.chunks {
		most = max(most, slices.Max(c.heat))
	}
	return most
}

func array[T uint8 | uint16 | uint32 | uint64 | float32](f *frame, name string) []T {
	section := f.Sections[name]
	values := make([]T, section[1]/binary.Size(T(0)))
	if _, err := binary.Decode(f.body[section[0]:], binary.LittleEndian, values); err != nil {
		panic(err)
	}
	return values
}

// wantHeat checks that the page holds just the open cells and nodes, with a formula's values, as red
// reads them, at the nodes in view.
func (p *page) wantHeat(y *yard, formula string, view rect) {
	p.tb.Helper()
	s := y.latest.Get()
	field, err := y.world.Answerer().Field(s, formula, msg.Asker{Faction: "red"})
	testenv.Check(p.tb, err)
	rounded := func(x float64) float64 { return float64(float32(x)) }
	wants := map[graph.Vec]float64{}
	for n := range s.Level.Nodes() {
		at := s.Level.NodePos(n)
		wants[testlevel.At(rounded(at.X), rounded(at.Y), rounded(at.Z))] = field[n]
	}
	cells, held := 0, map[graph.Vec]bool{}
	for _, c := range p.chunks {
		cells += c.cells
		for n, at := range c.nodes {
			want, open := wants[at]
			inView := view.MinX <= at.X && at.X <= view.MaxX && view.MinZ <= at.Z && at.Z <= view.MaxZ
			if held[at] = true; !open || inView && math.Abs(c.heat[n]-want) > 0.004*math.Abs(want) {
				p.tb.Fatalf("%s at %v: the page has %v, want %v; open: %v", formula, at, c.heat[n], want, open)
			}
		}
	}
	testenv.Equal(p.tb, [2]int{cells, len(held)}, [2]int{len(slices.Collect(s.Level.Cells())), len(wants)})
}
