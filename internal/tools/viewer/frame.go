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

// A question is everything that a page wants shown. web/static/protocol.js has
// the page's side of the types in this package.
type question struct {
	Serial int  `json:"serial"` // comes back in the frames that answer it
	Paused bool `json:"paused"`
	// View is the part of the stage in view. Nil means all of it.
	View   *rect `json:"view"`
	Agents bool  `json:"agents"`
	reading
	Probes probes `json:"probes"`
}

// A reading is a formula and who reads it: an agent, or else a faction.
type reading struct {
	Formula string       `json:"formula"`
	Faction string       `json:"faction"`
	Agent   *msg.AgentID `json:"agent"`
}

// A header is the JSON part of a frame. World, Stage, Gates, Heat, Crowd and
// Answers are left out when the page's copy is still good.
type header struct {
	Serial  int      `json:"serial"`
	Waiting bool     `json:"waiting,omitempty"` // the world has no tick yet
	Tick    msg.Tick `json:"tick"`
	AgeMS   float64  `json:"ageMS"`
	Agents  int      `json:"agents"`
	OffMesh int      `json:"offMesh"`

	Health      *health `json:"health,omitempty"`
	Propagators []bool  `json:"propagators,omitempty"`

	World    *worldInfo `json:"world,omitempty"`
	Stage    *stageInfo `json:"stage,omitempty"`
	Gates    []msg.Gate `json:"gates,omitzero"`
	Heat     *heatInfo  `json:"heat,omitempty"`
	Crowd    *crowdInfo `json:"crowd,omitempty"`
	Selected *selected  `json:"selected,omitempty"`
	Answers  *answers   `json:"answers,omitempty"`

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
	// What the last frame was made from.
	snapshot *snapshot.Snapshot
	question *question
	stage    *stage
	gates    []msg.Gate

	heat   heat
	crowd  crowd
	prober prober

	body, encoded []byte // reused
}

// make returns a frame that is good until the next call. s may be nil.
func (m *frameMaker) make(ctx context.Context, s *snapshot.Snapshot, q *question) ([]byte, error) {
	f := frame{body: m.body[:0], header: header{
		Serial: q.Serial, Waiting: s == nil, Health: m.viewer.monitor.read(), Sections: map[string][2]int{},
	}}
	if p := m.viewer.options.Propagators; p != nil {
		f.Propagators = p.Propagators()
	}
	if s != nil {
		m.show(ctx, &f, s, q)
	}
	m.snapshot, m.question = s, q
	data, err := f.appendTo(m.encoded[:0])
	if f.Stage == nil { // that frame is much the largest, and comes once
		m.body, m.encoded = f.body, data
	}
	return data, err
}

func (m *frameMaker) show(ctx context.Context, f *frame, s *snapshot.Snapshot, q *question) {
	f.Tick, f.AgeMS, f.Agents, f.OffMesh = s.Tick, s.AgeMS(time.Now()), s.Agents.Count, s.Agents.OffMesh
	if m.stage == nil || m.stage.Hash != s.Config.Level.Hash() {
		m.stage = m.viewer.stageOf(s.Config.Level)
		m.stage.addTo(f)
		m.heat, m.crowd, m.prober = heat{}, crowd{}, prober{}
	}
	if f.Stage != nil || m.snapshot.Config.Hash != s.Config.Hash {
		f.World = describeWorld(s.Config, m.viewer.options.Controls != nil)
	}
	if gates := s.PublicGates(); f.Stage != nil || !slices.Equal(gates, m.gates) {
		m.gates, f.Gates = gates, append([]msg.Gate{}, gates...)
	}

	// An agent that has left gives way to the faction, so that the heat stays.
	r := q.reading
	if f.Selected = selectedOf(s, q.Agent); f.Selected == nil {
		r.Agent = nil
	}
	if s != m.snapshot || q != m.question {
		view := m.stage.clip(q.View)
		if s != m.snapshot || !reflect.DeepEqual(q.reading, m.question.reading) {
			f.Heat = m.heat.read(m.viewer.answerer, s, r)
		}
		m.heat.addChanges(f, m.stage, view)
		m.crowd.addChanges(f, s, m.stage, view, q.Agents)
	}
	r.Formula = m.heat.formula
	f.Answers = m.prober.answer(ctx, m.viewer.answerer, s, r, q.Probes, q.Paused)
}

func (r reading) asker() msg.Asker {
	if r.Agent != nil {
		return msg.Asker{Agent: r.Agent}
	}
	return msg.Asker{Faction: r.Faction}
}
