package query

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/frames"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// liveMS is the age up to which a tick shows that its world is running.
const liveMS = 1000

// FramePage returns one page of a tick's frame, of at most q.MaxBytes, which must be set. Movers come first, and then events.
func FramePage(s *snapshot.Snapshot, now time.Time, q msg.FramePageQuery) (page msg.FramePage) {
	if q.Since.Lineage != "" && q.Since.Lineage != s.Lineage && q.Since.Tick >= s.Tick && s.AgeMS(now) < liveMS {
		q.MinTick = 0 // the world has begun again, and its ticks with it
	}
	if page.Stamp = s.Stamp(now, q.Fresh); page.Error != nil {
		return page
	}
	frame, err := s.ReadFrame(q.View, q.Owner, q.Since)
	if page.Error = err; err != nil {
		return page
	}
	page.Bookmark, page.Missed = frame.Bookmark, frame.Missed
	var from msg.FrameCursor
	if q.Page != nil {
		from = *q.Page
	}
	likely := 0
	if q.Min == nil {
		likely = max(0, s.Movers.Slots()-max(from.Slot, 0)) / max(1, len(s.Owners))
	}
	w := frames.NewWriter(&page, q.MaxBytes, likely)
	for slot, mover := range frame.Movers(from.Slot) {
		if !w.Mover(mover) {
			page.Next = &msg.FrameCursor{Tick: s.Tick, Slot: slot}
			return page
		}
	}
	for n, event := range frame.Events(from.Event) {
		if !w.Event(event) {
			page.Next = &msg.FrameCursor{Tick: s.Tick, Slot: s.Movers.Slots(), Event: n}
			return page
		}
	}
	return page
}
