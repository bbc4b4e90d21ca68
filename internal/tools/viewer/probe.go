package viewer

import (
	"context"
	"reflect"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// probeEvery is how often unchanged probes are answered again: no faster than
	// their numbers can be read.
	probeEvery = 400 * time.Millisecond
	// probeTimeout bounds the answers of one frame together.
	probeTimeout = 5 * time.Second
	shownSpots   = 5
)

// probes are the queries that a page has open. Their points are in the level's own axes.
type probes struct {
	Explain *msg.Point `json:"explain"`
	Paths   *pathProbe `json:"paths"`
	Best    *bestProbe `json:"best"` // for the question's agent
}

type pathProbe struct {
	From msg.Point `json:"from"`
	To   msg.Point `json:"to"`
	// Route prices the careful path. Without one it avoids the formula shown.
	Route string `json:"route"`
}

type bestProbe struct {
	Formula string  `json:"formula"`
	Radius  float64 `json:"radius"`
	Lowest  bool    `json:"lowest"`
}

// answers has an answer to each probe.
type answers struct {
	Explain *msg.ExplainAnswer `json:"explain,omitempty"`
	Direct  *msg.PathAnswer    `json:"direct,omitempty"`
	Careful *msg.PathAnswer    `json:"careful,omitempty"`
	Best    *msg.BestAnswer    `json:"best,omitempty"`
}

// A prober answers one page's probes, and remembers what it answered last.
type prober struct {
	reading reading
	probes  probes
	tick    snapshot.TickID
	at      time.Time
}

// answer returns nil if the last answers will do. Under a pause they must be of this very tick.
func (p *prober) answer(ctx context.Context, a *query.Answerer, s *snapshot.Snapshot, r reading, ps probes, paused bool) *answers {
	now := time.Now()
	recent := s.TickID == p.tick || ps == probes{} || !paused && now.Sub(p.at) < probeEvery
	if recent && reflect.DeepEqual(ps, p.probes) && reflect.DeepEqual(r, p.reading) {
		return nil
	}
	*p = prober{reading: r, probes: ps, tick: s.TickID, at: now}

	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	out := new(answers)
	if ps.Explain != nil && r.Formula != "" {
		q := msg.ExplainQuery{SampleQuery: msg.SampleQuery{Asker: r.asker(), Formula: r.Formula, At: ps.Explain}}
		out.Explain = &a.Explain(ctx, s, now, []msg.ExplainQuery{q})[0]
	}
	if ps.Paths != nil {
		out.Direct, out.Careful = comparePaths(ctx, a, s, r, *ps.Paths)
	}
	if b := ps.Best; b != nil && r.Agent != nil {
		q := msg.BestQuery{Asker: r.asker(), Formula: b.Formula, Radius: b.Radius, Lowest: b.Lowest, Count: shownSpots, Apart: b.Radius / 5}
		out.Best = &a.Best(ctx, s, now, []msg.BestQuery{q})[0]
	}
	return out
}

// comparePaths returns the shortest path and the careful one. Both have their
// exposure to what the careful one avoids.
func comparePaths(ctx context.Context, a *query.Answerer, s *snapshot.Snapshot, r reading, p pathProbe) (direct, careful *msg.PathAnswer) {
	ask := func(q msg.PathQuery) *msg.PathAnswer {
		q.Asker, q.From, q.To, q.Ground = r.asker(), &p.From, p.To, q.Along == nil
		return &a.Path(ctx, s, time.Now(), []msg.PathQuery{q})[0]
	}
	avoid := r.Formula
	if p.Route == "" {
		careful = ask(msg.PathQuery{Avoid: avoid})
	} else {
		careful = ask(msg.PathQuery{Route: p.Route})
		if i, err := s.Config.Route(p.Route); err == nil {
			avoid = avoidedBy(s.Config.Routes[i])
		}
	}
	direct = ask(msg.PathQuery{})
	if avoid != "" && len(direct.Points) > 1 {
		priced := ask(msg.PathQuery{Avoid: avoid, Along: &msg.Waypoints{Points: direct.Points, Links: direct.Links}})
		direct.Cost, direct.Exposure, direct.Error = priced.Cost, priced.Exposure, priced.Error
	}
	return direct, careful
}
