package pathfinder

import (
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A tick whose frame has more pages is kept for keepFrame after it was last read. Past
	// maxKeptTicks, the one that was read longest ago goes, and its readers begin again.
	keepFrame    = time.Second
	maxKeptTicks = 16
	// A page fills a message of NATS's default size, but for pageEnvelope.
	maxPageBytes = 1 << 20
	pageEnvelope = 1 << 10
)

// A frameServer answers requests for frames. All the pages of one come from one tick.
type frameServer struct {
	host       string // its name in subjects, which is new in each run
	maxPayload func() int64

	mu   sync.Mutex
	kept []keptTick // in the order of their last reading
}

type keptTick struct {
	*snapshot.Snapshot
	read time.Time
}

// page answers a query from the newest tick, or from that of its first page.
func (srv *frameServer) page(s *snapshot.Snapshot, now time.Time, q msg.FramePageQuery) msg.FramePage {
	if q.Page != nil {
		if s = srv.find(q.Page.Tick); s == nil {
			return msg.FramePage{Stamp: msg.Stamp{Error: msg.Errorf(msg.CodeUnavailable, "tick %d is no longer kept; begin the frame again", q.Page.Tick)}}
		}
	}
	if limit := int(min(srv.maxPayload(), maxPageBytes)) - pageEnvelope; q.MaxBytes <= 0 || q.MaxBytes > limit {
		q.MaxBytes = limit
	}
	page := query.FramePage(s, now, q)
	if page.Next != nil {
		page.Host = srv.host
		srv.keep(s, now)
	}
	return page
}

func (srv *frameServer) find(tick msg.Tick) *snapshot.Snapshot {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if i := slices.IndexFunc(srv.kept, func(k keptTick) bool { return k.Tick == tick }); i >= 0 {
		return srv.kept[i].Snapshot
	}
	return nil
}

func (srv *frameServer) keep(s *snapshot.Snapshot, now time.Time) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	srv.kept = append(slices.DeleteFunc(srv.kept, func(k keptTick) bool { return k.Tick == s.Tick }), keptTick{s, now})
	srv.kept = slices.Delete(srv.kept, 0, max(0, len(srv.kept)-maxKeptTicks))
}

// sweep lets go of the ticks that nobody reads.
func (srv *frameServer) sweep(now time.Time) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	srv.kept = slices.DeleteFunc(srv.kept, func(k keptTick) bool { return now.Sub(k.read) > keepFrame })
}
