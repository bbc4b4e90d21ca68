package csvfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

var traceSchema = schema{required: []string{"step", "id", "x", "y", "z"}}

// A Track is one mover's rows of a trace, in order of step.
type Track struct {
	ID     msg.AgentID
	Places []Place
}

// A Place is where a mover was after a step, in the level's own axes.
type Place struct {
	Step int
	At   msg.Point
	Line int
}

// Trace reads a file with the columns step, id, x, y and z, whose rows may be in any order. It returns
// a track for each mover, in order of id, and at least one.
func Trace(path string, warn func(string)) (tracks []Track, err error) {
	index := map[msg.AgentID]int{}
	err = eachRow(path, traceSchema, warn, func(t *table) {
		step, id := t.number("step"), t.id()
		if step != math.Trunc(step) || step < 0 || step > math.MaxInt32 {
			t.fail("step", "%g is not a step; use a whole number from 0 to %d", step, math.MaxInt32)
		}
		i, known := index[id]
		if !known {
			i, index[id], tracks = len(tracks), len(tracks), append(tracks, Track{ID: id})
		}
		tracks[i].Places = append(tracks[i].Places, Place{Step: int(step), At: t.point("x", "y", "z"), Line: t.line})
	})
	if err != nil {
		return nil, err
	}
	if len(tracks) == 0 {
		return nil, fmt.Errorf("%s: it has a header and no rows; write a trace with kehai simulate --trace", path)
	}
	slices.SortFunc(tracks, func(a, b Track) int { return cmp.Compare(a.ID, b.ID) })
	for _, track := range tracks {
		slices.SortStableFunc(track.Places, func(a, b Place) int { return cmp.Compare(a.Step, b.Step) })
		for i, again := range track.Places[1:] {
			if first := track.Places[i]; first.Step == again.Step {
				return nil, fmt.Errorf("%s:%d: step %d of mover %d is also at line %d; keep each run in a file of its own", path, again.Line, again.Step, track.ID, first.Line)
			}
		}
	}
	return tracks, nil
}
