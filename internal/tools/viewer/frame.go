package viewer

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A subscription is everything that a page wants shown. web/static/protocol.js has
// the page's side of the types in this package.
type subscription struct {
	Serial int  `json:"serial"` // comes back in the frames that answer it
	Paused bool `json:"paused"`
	// View is the part of the scene in view. Nil means all of it.
	View   *rect `json:"view"`
	Agents bool  `json:"agents"`
	Movers bool  `json:"movers"` // a sample of their paths
	// Squad is the agents that the page gives orders to, and Obstacle the one that it has chosen.
	Squad    []msg.AgentID `json:"squad"`
	Obstacle string        `json:"obstacle"`
	reading
	Queries queries `json:"queries"`
}

// A reading is a formula and who reads it: an agent, or else a faction.
type reading struct {
	Formula string       `json:"formula"`
	Faction string       `json:"faction"`
	Agent   *msg.AgentID `json:"agent"`
}

// A header is the JSON part of a frame.
type header struct {
	Serial  int     `json:"serial"`
	Address Address `json:"address"`
	// NextMS is how soon another frame should follow this one's being drawn.
	NextMS int64 `json:"nextMS"`

	// These are about the tick that is shown.
	Waiting  bool      `json:"waiting,omitempty"` // the world has none yet
	Tick     msg.Tick  `json:"tick"`
	Lineage  string    `json:"lineage"`
	Still    bool      `json:"still,omitempty"`
	Agents   int       `json:"agents"`
	OffMesh  int       `json:"offMesh"`
	Selected *selected `json:"selected,omitempty"`

	// These are about the world as it is now, even under a pause, because controls act on that.
	Newest      msg.Tick      `json:"newest"`
	Health      *health       `json:"health,omitempty"`
	Propagators []bool        `json:"propagators,omitempty"`
	Obstacle    *msg.Obstacle `json:"obstacle,omitempty"` // the subscription's

	// The rest are left out when the page's copy is still good.
	Switches     []gateSwitch `json:"switches,omitzero"` // the gates as they are now
	World        *worldInfo   `json:"world,omitempty"`
	Scene        *sceneInfo   `json:"scene,omitempty"`
	GoneChunks   []int        `json:"goneChunks,omitempty"`
	Chunks       []chunkInfo  `json:"chunks,omitempty"`
	ChangedTiles int          `json:"changedTiles,omitempty"`
	GonePatches  []string     `json:"gonePatches,omitempty"`
	Patches      []patchInfo  `json:"patches,omitempty"`
	// ObstacleNames has, for each shape, the name in each slot that the frame writes.
	ObstacleNames map[string][]string `json:"obstacleNames,omitempty"`
	Gates         []msg.Gate          `json:"gates,omitzero"`
	Heat          *heatInfo           `json:"heat,omitempty"`
	ShownAgents   *agentsInfo         `json:"shownAgents,omitempty"`
	Movers        *moversInfo         `json:"movers,omitempty"`
	Answers       *answers            `json:"answers,omitempty"`

	// Sections gives the offset and length of each array in the frame's body.
	Sections map[string][2]int `json:"sections"`
}

// A frame is sent as the header's length in 4 bytes, the header, and the body.
// Numbers are little-endian, and every array starts at a multiple of 8 bytes.
type frame struct {
	header
	body []byte
}

func (f *frame) add(name string, data []byte) {
	f.Sections[name] = [2]int{len(f.body), len(data)}
	f.body = append(f.body, data...)
	f.body = append(f.body, make([]byte, -len(f.body)&7)...)
}

func (f *frame) appendTo(dst []byte) ([]byte, error) {
	text, err := json.Marshal(&f.header)
	if err != nil {
		return nil, err
	}
	for (4+len(text))%8 != 0 {
		text = append(text, ' ')
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(text)))
	return append(append(dst, text...), f.body...), nil
}

// A frameMaker makes one page's frames, and so knows what the page holds.
type frameMaker struct {
	viewer *Viewer
	source *source
	// What the last frame was made from.
	snapshot     *snapshot.Snapshot
	subscription *subscription
	scene        *scene
	gates        []msg.Gate
	switches     []gateSwitch
	rest         time.Duration // that is due after it

	ground      groundStream
	obstacles   obstacleStream
	heat        heat
	heatInfo    heatInfo // of the nodes
	detail      detailStream
	agents      agentStream
	movers      moverStream
	queryRunner queryRunner

	body, encoded []byte // reused
}

// make returns a frame that is good until the next call. s may be nil.
func (m *frameMaker) make(ctx context.Context, s *snapshot.Snapshot, q *subscription) ([]byte, error) {
	began, newest := time.Now(), m.source.Latest.Get()
	f := frame{body: m.body[:0], header: header{
		Serial: q.Serial, Address: m.source.address, Waiting: s == nil, Health: m.source.monitor.read(newest), Sections: map[string][2]int{},
	}}
	if p := m.viewer.options.Propagators; p != nil {
		f.Propagators = p.Propagators()
	}
	if s != nil {
		m.show(ctx, &f, s, q)
		m.showNewest(&f, newest, q)
	}
	m.snapshot, m.subscription = s, q
	work := time.Since(began)
	if m.rest = restAfter(work); f.Scene != nil {
		m.rest = framePeriod // a level is prepared once
	}
	f.NextMS = (m.rest + idlePeriod + work).Milliseconds()
	data, err := f.appendTo(m.encoded[:0])
	if f.Scene == nil { // that frame is much the largest, and comes once
		m.body, m.encoded = f.body, data
	}
	return data, err
}

func (m *frameMaker) showNewest(f *frame, s *snapshot.Snapshot, q *subscription) {
	f.Newest = s.Tick
	if obstacle, ok := s.PublicObstacle(q.Obstacle); ok {
		f.Obstacle = &obstacle
	}
	switches := []gateSwitch{}
	for _, gate := range s.Table.Sorted(snapshot.Gate, "") {
		switches = append(switches, gateSwitch{gate.Name, gate.Shut})
	}
	if m.switches == nil || !slices.Equal(switches, m.switches) {
		m.switches, f.Switches = switches, switches
	}
}

func (m *frameMaker) show(ctx context.Context, f *frame, s *snapshot.Snapshot, q *subscription) {
	f.Tick, f.Lineage, f.Still, f.Agents, f.OffMesh = s.Tick, s.Lineage, s.Instance.Still, s.Agents.Count, s.Agents.OffMesh
	if m.scene == nil || m.ground.ground.level != s.Level {
		ground := m.source.groundOf(s.Level)
		if ground.scene != m.scene {
			m.scene = ground.scene
			m.scene.addTo(f)
			m.ground, m.obstacles, m.heat, m.agents, m.queryRunner = groundStream{}, obstacleStream{}, heat{}, agentStream{}, queryRunner{}
			m.detail, m.movers = detailStream{}, moverStream{}
		} else {
			addChangedTiles(f, m.scene, m.ground.ground.level, s.Level)
		}
		m.ground.addChanges(f, ground)
	}
	m.obstacles.addChanges(f, m.scene, s)
	if f.Scene != nil || m.snapshot.Config.Hash != s.Config.Hash {
		f.World = describeWorld(s.Config)
		f.World.Editable, f.World.Demo = m.viewer.options.Editable, m.viewer.demoAt(m.source.address) != nil
	}
	if gates := s.PublicGates(); f.Scene != nil || !slices.Equal(gates, m.gates) {
		m.gates, f.Gates = gates, append([]msg.Gate{}, gates...)
	}

	// An agent that has left gives way to the faction, so that the heat stays.
	r, view := q.reading, m.scene.clip(s.Level, q.View)
	if f.Selected = selectedOf(s, q.Agent); f.Selected == nil {
		r.Agent = nil
	} else {
		r.Faction = f.Selected.Faction
	}
	if s != m.snapshot || q != m.subscription {
		reread := s != m.snapshot || !reflect.DeepEqual(q.reading, m.subscription.reading)
		if reread {
			m.heatInfo = *m.heat.read(m.source.answerer, s, r)
		}
		r.Formula = m.heat.formula
		if m.detail.addChanges(f, m.source.answerer, s, m.scene, view, r) || reread {
			f.Heat = m.detail.widen(m.heatInfo)
		}
		m.heat.addChanges(f, &m.ground, view)
		m.agents.addChanges(f, s, m.scene, view, q.Agents)
	}
	r.Formula = m.heat.formula
	m.movers.addChanges(ctx, f, m.source.answerer, s, m.scene, view, q)
	f.Answers = m.queryRunner.answer(ctx, m.source.answerer, s, r, q.Queries, q.Paused)
}

func (r reading) asker() msg.Asker {
	if r.Agent != nil {
		return msg.Asker{Agent: r.Agent}
	}
	return msg.Asker{Faction: r.Faction}
}
