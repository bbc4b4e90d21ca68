package query

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Links returns, for each query, a page of the links that differ from the level file's.
func (a *Answerer) Links(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.LinksQuery) []msg.LinksAnswer {
	return answerAll(ctx, a, s, now, qs, nil, func(w *scratch, q *msg.LinksQuery, out *msg.LinksAnswer) *msg.Error {
		if err := w.begin(&msg.Asker{}); err != nil {
			return err
		}
		named, err := w.asker.findRoute(q.Route)
		if err != nil {
			return err
		}
		var keys graph.Keys
		if named != nil {
			keys = named.Rules.Keys
		}
		box, err := linksBox(s.Level, q)
		if err != nil {
			return err
		}
		out.LevelHash = s.Level.Hash()
		writeLinks(a.links.of(s.Level, q.All), s.Level.Up(), box, keys, q, out)
		return nil
	})
}

// linksBox returns the box that a query keeps to, in mesh axes.
func linksBox(l *graph.Level, q *msg.LinksQuery) (graph.Box, *msg.Error) {
	switch {
	case q.Min == nil && q.Max == nil:
		return geom.BoxOf(graph.Vec{}).Grown(math.Inf(1), math.Inf(1)), nil
	case q.Min == nil || q.Max == nil:
		return graph.Box{}, msg.Errorf(msg.CodeInvalid, "the query has only one of min and max; give both, or neither for the whole level")
	}
	low, err := checkPoint(l, "min", *q.Min)
	if err != nil {
		return graph.Box{}, err
	}
	high, err := checkPoint(l, "max", *q.Max)
	if err != nil {
		return graph.Box{}, err
	}
	if q.Min[0] > q.Max[0] || q.Min[1] > q.Max[1] || q.Min[2] > q.Max[2] {
		return graph.Box{}, msg.Errorf(msg.CodeInvalid, "min is %v and max is %v; min must be no greater than max on each axis", *q.Min, *q.Max)
	}
	return geom.BoxOf(low, high), nil
}

func writeLinks(entries []linkEntry, up graph.Axis, box graph.Box, keys graph.Keys, q *msg.LinksQuery, out *msg.LinksAnswer) {
	differs := func(e *linkEntry) bool {
		return e.inFile != e.openTo(keys) && (box.Overlaps(geom.BoxOf(up.In(e.From))) || box.Overlaps(geom.BoxOf(up.In(e.To))))
	}
	version := xxhash.Sum64String(out.LevelHash)
	for i := range entries {
		if differs(&entries[i]) {
			version += entries[i].hash
		}
	}
	out.Version, out.Came, out.Went = fmt.Sprintf("%016x", version), []msg.Link{}, []msg.Link{}
	if out.Unchanged = out.Version == q.Version; out.Unchanged {
		return
	}
	if q.After != nil {
		first, found := slices.BinarySearchFunc(entries, *q.After, func(e linkEntry, after msg.Link) int { return e.Compare(after) })
		if found {
			first++
		}
		entries = entries[first:]
	}
	var last msg.Link
	for i := range entries {
		switch e := &entries[i]; {
		case !differs(e):
		case len(out.Came)+len(out.Went) == msg.LinksPerPage:
			out.Next = &last
			return
		case e.inFile:
			out.Went, last = append(out.Went, e.Link), e.Link
		default:
			out.Came, last = append(out.Came, e.Link), e.Link
		}
	}
}
