package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A world has stalled when the viewer has had no new tick for stallAfter and three periods.
	stallAfter = time.Second
	// Ticks are called late when most of the last lateWindow were.
	lateWindow = 9
)

var errWrongRedis = errors.New("the world in the viewer's Redis is not the one that runs on its NATS; check --redis")

// problemTitles has those that their codes do not make plain.
var problemTitles = map[msg.ProblemCode]string{
	msg.ProblemRedis: "Redis out of reach", msg.ProblemOtherRedis: "Redis differs", msg.ProblemInstances: "Instance in trouble",
}

// A trouble is one reason why a page must not look healthy.
type trouble struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	// Stale says that the picture may not be the world's true state.
	Stale bool `json:"stale,omitempty"`
}

// troublesOfStatus returns what a status, or the failure to get one, says is wrong.
func troublesOfStatus(status *msg.Status, err error) (troubles []trouble) {
	if errors.Is(err, msg.CodeNoInstance) {
		return []trouble{{Title: "No such instance", Text: err.Error(), Stale: true}}
	}
	if err != nil {
		return []trouble{{Title: "No status", Text: err.Error()}}
	}
	for _, p := range status.Problems {
		title := cmp.Or(problemTitles[p.Code], strings.ReplaceAll(string(p.Code), "_", " "))
		t := trouble{Title: strings.ToUpper(title[:min(1, len(title))]) + title[min(1, len(title)):], Text: p.Message, Stale: p.Code == msg.ProblemUpdatesHeld}
		if !slices.Contains(troubles, t) { // every coordinator refuses the same file
			troubles = append(troubles, t)
		}
	}
	return troubles
}

// A stallDetector notices that ticks have stopped coming. It goes by this process's clock, so a
// leader's that is wrong raises no alarm.
type stallDetector struct {
	head  snapshot.TickID
	time  int64 // a still instance has no new ticks, but its time goes on while it is led
	since time.Time
}

// check takes the newest tick, which may be nil. reported is the tick of the last status.
func (d *stallDetector) check(s *snapshot.Snapshot, reported msg.Tick, now time.Time) []trouble {
	var head snapshot.Head
	patience := stallAfter
	if s != nil {
		head, patience = s.Head, patience+time.Duration(3*float64(time.Second)/s.Config.TickRate)
	}
	if d.since.IsZero() || head.TickID != d.head || head.TimeMS != d.time {
		*d = stallDetector{head.TickID, head.TimeMS, now}
	}
	waited := now.Sub(d.since)
	switch {
	case waited < patience:
		return nil
	case reported > head.Tick+1:
		text := fmt.Sprintf("the world is at tick %d, but the viewer has not read that from Redis in %.0f s; see its log, and check --redis", reported, waited.Seconds())
		return []trouble{{Title: "Viewer is behind", Text: text, Stale: true}}
	case s == nil:
		return nil // the page says that it waits
	}
	waited = max(waited, now.Sub(time.UnixMilli(head.TimeMS)))
	return []trouble{{Title: "Stalled", Text: fmt.Sprintf("no new tick for %.0f s", waited.Seconds()), Stale: true}}
}

func lateness(tickMS []float32, s *snapshot.Snapshot) []trouble {
	if s == nil || s.Instance.Still {
		return nil
	}
	periodMS, late := 1000/s.Config.TickRate, 0
	for _, ms := range tickMS[max(0, len(tickMS)-lateWindow):] {
		if float64(ms) > periodMS {
			late++
		}
	}
	if late <= lateWindow/2 {
		return nil
	}
	return []trouble{{Title: "Late", Text: fmt.Sprintf("most ticks take longer than their %.3g ms", periodMS)}}
}
