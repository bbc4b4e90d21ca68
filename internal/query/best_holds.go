package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// groupsAtOnce is how many groups of one batch are served side by side, for each worker. They mostly wait for the leader.
const groupsAtOnce = 4

// turns lets one batch at a time work on a group. It only spares work: batches that raced would all but one start again.
type turns struct {
	mu   sync.Mutex
	busy map[string]chan struct{} // closed when the turn ends
}

// take waits for a group's turn, and reports false if ctx ended first.
func (t *turns) take(ctx context.Context, group string) bool {
	for {
		t.mu.Lock()
		ended, busy := t.busy[group]
		if !busy {
			t.busy[group] = make(chan struct{})
		}
		t.mu.Unlock()
		if !busy {
			return true
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return false
		}
	}
}

func (t *turns) end(group string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.busy[group])
	delete(t.busy, group)
}

func checkHold(q *msg.BestQuery) *msg.Error {
	h := q.Hold
	_, isAgent := q.Agents[h.Follow]
	_, isPoint := q.Points[h.Follow]
	switch {
	case !(q.Claim > 0):
		return msg.Errorf(msg.CodeInvalid, "hold keeps a claim; set claim to the distance that others must keep")
	case h.TTLMS < 0:
		return msg.Errorf(msg.CodeInvalid, "hold: ttl_ms is %d; give a time, or 0 for the default", h.TTLMS)
	case h.TTLMS > msg.MaxHoldMS:
		return msg.Errorf(msg.CodeLimit, "hold: ttl_ms is %d; the limit is %d", h.TTLMS, msg.MaxHoldMS)
	case h.Slack != nil && !(*h.Slack >= 0):
		return msg.Errorf(msg.CodeInvalid, "hold: slack is %v; give a number, 0 or more", *h.Slack)
	case len(h.Follow) > msg.MaxHoldName:
		return msg.Errorf(msg.CodeLimit, "hold: follow is %d bytes long; the limit is %d", len(h.Follow), msg.MaxHoldName)
	case h.Follow != "" && !isAgent && !isPoint:
		named := asker{given: q.Asker}
		return msg.Errorf(msg.CodeUnknownName, "hold: follow: %s", suggest.Unknown("point or agent", h.Follow, named.names()))
	}
	return checkHolder(h.Key, h.Group)
}

func checkHolder(key, group string) *msg.Error {
	if key == "" {
		return msg.Errorf(msg.CodeInvalid, "a held claim needs a key; give a name for its holder")
	}
	if n := max(len(key), len(group)); n > msg.MaxHoldName {
		return msg.Errorf(msg.CodeLimit, "a claim's key or group is %d bytes long; the limit is %d", n, msg.MaxHoldName)
	}
	return nil
}

// eachGroup calls serve with the rows of each group, in their order. groupOf reports false for a row that has none.
func (a *Answerer) eachGroup(rows int, groupOf func(row int) (string, bool), serve func(group string, rows []int)) {
	var groups map[string][]int
	for row := range rows {
		if group, ok := groupOf(row); ok {
			if groups == nil {
				groups = map[string][]int{}
			}
			groups[group] = append(groups[group], row)
		}
	}
	if groups == nil {
		return
	}
	names := slices.Collect(maps.Keys(groups))
	parallel.For(groupsAtOnce*a.options.Workers, len(names), func(_, i int) { serve(names[i], groups[names[i]]) })
}

// hold answers the rows that have a Hold, and have not been refused.
func (a *Answerer) hold(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.BestQuery, answers []msg.BestAnswer) {
	if !slices.ContainsFunc(qs, func(q msg.BestQuery) bool { return q.Hold != nil }) {
		return
	}
	a.eachGroup(len(qs), func(row int) (string, bool) {
		if qs[row].Hold == nil || answers[row].Error != nil {
			return "", false
		}
		return qs[row].Hold.Group, true
	}, func(group string, rows []int) {
		left, err := a.holdGroup(ctx, s, now, group, rows, qs, answers)
		for _, row := range left {
			refuse(&answers[row], err)
		}
	})
}

func refuse(out *msg.BestAnswer, err *msg.Error) {
	*out = msg.BestAnswer{Stamp: out.Stamp}
	out.Error = err
}

// holdGroup answers the rows of one group. If it cannot go on, it returns those that are left, and why.
func (a *Answerer) holdGroup(
	ctx context.Context, s *snapshot.Snapshot, now time.Time, group string, rows []int, qs []msg.BestQuery, answers []msg.BestAnswer,
) ([]int, *msg.Error) {
	ended := func() *msg.Error {
		return msg.Errorf(msg.CodeUnavailable, "the request ended before this claim was settled: %v", ctx.Err())
	}
	if !a.turns.take(ctx, group) {
		return rows, ended()
	}
	defer a.turns.end(group)
	w := a.acquire(s)
	defer w.release()
	request := claims.Request{V: msg.Version, Group: group, Height: claimHeight * s.Level.Metre()}
	var proposed []int // the row of each change
	for len(rows) > 0 {
		if ctx.Err() != nil {
			return rows, ended()
		}
		reply, err := a.options.Claims(ctx, now, &request)
		if err != nil {
			return rows, err
		}
		done := reply.Made
		if reply.Refusal != nil {
			refuse(&answers[proposed[done]], reply.Refusal)
			done++
		}
		read := reply.Made == 0 || reply.Made < len(proposed)
		rows, request.Seen, request.Changes, proposed = rows[done:], reply.Version, nil, proposed[:0]
		// A row that is refused here proposes nothing, and leaves the list.
		for held := reply.Claims; read && len(proposed) < min(len(rows), claims.MaxChanges) && ctx.Err() == nil; {
			row := rows[len(proposed)]
			answers[row] = msg.BestAnswer{Stamp: answers[row].Stamp}
			change, err := propose(w, &qs[row], held, &answers[row])
			if err != nil {
				refuse(&answers[row], err)
				rows = slices.Delete(rows, len(proposed), len(proposed)+1)
				continue
			}
			held = slices.DeleteFunc(held, func(c claims.Claim) bool { return c.Key == change.Claim.Key })
			if change.TTLMS > 0 {
				held = append(held, change.Claim)
			}
			request.Changes, proposed = append(request.Changes, change), append(proposed, row)
		}
	}
	return nil, nil
}

// propose answers a row in the light of its group's claims, and returns what its own is to be.
func propose(w *scratch, q *msg.BestQuery, held []claims.Claim, out *msg.BestAnswer) (claims.Change, *msg.Error) {
	if err := w.begin(&q.Asker); err != nil {
		return claims.Change{}, err
	}
	mine := claims.Claim{Key: q.Hold.Key, Radius: q.Claim}
	if id, ok := q.Agents[q.Hold.Follow]; ok && q.Hold.Follow != "" {
		if _, err := w.asker.findAgent(id); err != nil {
			return claims.Change{}, err
		}
		mine.Anchor = claims.Anchor{IsAgent: true, Agent: id}
	} else {
		mine.Anchor.Point = q.Hold.Follow
	}
	mine.Origin, _ = w.asker.originOf(&mine)

	var own *graph.Vec
	taken := make([]claims.Area, 0, len(held))
	for i := range held {
		c := &held[i]
		if origin, ok := w.asker.originOf(c); ok && c.Key != mine.Key {
			taken = append(taken, claimAt(w.snapshot.Level, c.At(origin), c.Radius))
		} else if ok && c.Anchor == mine.Anchor {
			own, mine.Offset = new(c.At(origin)), c.Offset
		}
	}
	if err := best(w, q, taken, own, out); err != nil || out.Status == msg.BestNone {
		return claims.Change{Claim: mine}, err
	}
	offset := graph.UpY.Out(w.snapshot.Level.Up().In(out.Spots[0].At).Sub(graph.UpY.In(mine.Origin)))
	if out.Held != msg.HeldKept {
		out.Held, mine.Offset = msg.HeldNew, offset
	} else if math.Abs(offset[1]-mine.Offset[1]) > 0.1*w.snapshot.Level.Metre() {
		mine.Offset[1] = offset[1] // it keeps to the ground
	}
	return claims.Change{Claim: mine, TTLMS: cmp.Or(q.Hold.TTLMS, msg.DefaultHoldMS)}, nil
}

// originOf returns where a claim's anchor is now. It reports false if that is an agent that has gone.
func (a *asker) originOf(c *claims.Claim) (msg.Point, bool) {
	if c.Anchor.IsAgent {
		agent, ok := a.snapshot.Agents.Find(c.Anchor.Agent)
		return graph.UpY.Out(agent.Vec()), ok
	}
	if p, ok := a.given.Points[c.Anchor.Point]; ok && c.Anchor.Point != "" {
		return graph.UpY.Out(a.snapshot.Level.Up().In(p)), true
	}
	return c.Origin, true
}

// Release ends held claims.
func (a *Answerer) Release(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.ReleaseQuery) []msg.ReleaseAnswer {
	answers := answerAll(ctx, a, s, now, qs, nil, func(_ *scratch, q *msg.ReleaseQuery, _ *msg.ReleaseAnswer) *msg.Error {
		return checkHolder(q.Key, q.Group)
	})
	a.eachGroup(len(qs), func(row int) (string, bool) { return qs[row].Group, answers[row].Error == nil }, func(group string, rows []int) {
		for part := range slices.Chunk(rows, claims.MaxChanges) {
			request := claims.Request{V: msg.Version, Group: group}
			for _, row := range part {
				request.Changes = append(request.Changes, claims.Change{Claim: claims.Claim{Key: qs[row].Key}})
			}
			_, err := a.options.Claims(ctx, now, &request)
			for _, row := range part {
				answers[row].Error = err
			}
		}
	})
	return answers
}
