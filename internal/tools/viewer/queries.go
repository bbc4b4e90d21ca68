package viewer

import (
	"context"
	"reflect"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// answerEvery is how often unchanged queries are answered again: no faster than
	// their numbers can be read.
	answerEvery = 400 * time.Millisecond
	// queryTimeout bounds the answers of one frame together.
	queryTimeout = 5 * time.Second
	shownSpots   = 5
)

// queries are those that a page has open. Their points are in the level's own axes.
type queries struct {
	Explain *msg.Point `json:"explain"`
	Paths   *pathQuery `json:"paths"`
	Ray     *rayQuery  `json:"ray"`
	Best    *bestQuery `json:"best"` // for the subscription's agent
}

type pathQuery struct {
	From msg.Point `json:"from"`
	To   msg.Point `json:"to"`
	// Route prices the careful path. Without one it avoids the formula shown.
	Route string `json:"route"`
}

// A rayQuery is cast twice: along the ground, and as a line of sight from Eye above each end.
type rayQuery struct {
	From msg.Point `json:"from"`
	To   msg.Point `json:"to"`
	Eye  float64   `json:"eye"`
}

type bestQuery struct {
	Formula string  `json:"formula"`
	Radius  float64 `json:"radius"`
	Lowest  bool    `json:"lowest"`
}

// answers has an answer to each query.
type answers struct {
	Explain *msg.ExplainAnswer `json:"explain,omitempty"`
	Direct  *msg.PathAnswer    `json:"direct,omitempty"`
	Careful *msg.PathAnswer    `json:"careful,omitempty"`
	Walk    *msg.RayAnswer     `json:"walk,omitempty"`
	Sight   *msg.RayAnswer     `json:"sight,omitempty"`
	Best    *msg.BestAnswer    `json:"best,omitempty"`
}

// A queryRunner answers one page's queries, and remembers what it answered last.
type queryRunner struct {
	reading reading
	queries queries
	tick    snapshot.TickID
	at      time.Time
}

// answer returns nil if the last answers will do. Under a pause they must be of this very tick.
func (p *queryRunner) answer(ctx context.Context, a *query.Answerer, s *snapshot.Snapshot, r reading, qs queries, paused bool) *answers {
	now := time.Now()
	recent := s.TickID == p.tick || qs == queries{} || !paused && now.Sub(p.at) < answerEvery
	if recent && reflect.DeepEqual(qs, p.queries) && reflect.DeepEqual(r, p.reading) {
		return nil
	}
	*p = queryRunner{reading: r, queries: qs, tick: s.TickID, at: now}

	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	out := new(answers)
	if qs.Explain != nil && r.Formula != "" {
		q := msg.ExplainQuery{SampleQuery: msg.SampleQuery{Asker: r.asker(), Formula: r.Formula, At: qs.Explain}}
		out.Explain = &a.Explain(ctx, s, now, []msg.ExplainQuery{q})[0]
	}
	if qs.Paths != nil {
		out.Direct, out.Careful = comparePaths(ctx, a, s, r, *qs.Paths)
	}
	if ray := qs.Ray; ray != nil {
		up := s.Level.Up()
		raised := func(p msg.Point) msg.Point { return up.Out(up.In(p).Add(graph.Vec{Y: ray.Eye})) }
		both := a.Ray(ctx, s, now, []msg.RayQuery{{From: ray.From, To: ray.To}, {From: raised(ray.From), To: raised(ray.To), Sight: true}})
		out.Walk, out.Sight = &both[0], &both[1]
	}
	if b := qs.Best; b != nil && r.Agent != nil {
		q := msg.BestQuery{Asker: r.asker(), Formula: b.Formula, Radius: b.Radius, Lowest: b.Lowest, Count: shownSpots, Apart: b.Radius / 5}
		out.Best = &a.Best(ctx, s, now, []msg.BestQuery{q})[0]
	}
	return out
}

// comparePaths returns the shortest path and the careful one. Both have their
// exposure to what the careful one avoids.
func comparePaths(ctx context.Context, a *query.Answerer, s *snapshot.Snapshot, r reading, p pathQuery) (direct, careful *msg.PathAnswer) {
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
