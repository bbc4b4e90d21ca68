package viewer

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	keptTicks     = 60 // tick times in the strip's chart
	statusEvery   = time.Second
	statusTimeout = 3 * time.Second
	// Statuses are asked for until no frame has been made for askFor, so that a page with few frames has a fresh one too.
	askFor = 3 * maxRest
)

// A Cluster tells how a running world is doing. A *client.Client is one.
type Cluster interface {
	Status(ctx context.Context) (msg.Status, error)
	WatchTicks(f func(msg.TickReport)) (stop func(), err error)
}

// health is what the strip shows of a cluster.
type health struct {
	Report  *msg.TickReport `json:"report,omitempty"` // the last
	TickMS  []float32       `json:"tickMS,omitempty"` // oldest first
	Workers []worker        `json:"workers,omitempty"`
	// Checked says that a status was asked for lately, and was not of another lineage than the tick. Until then, having no Troubles means nothing.
	Checked  bool      `json:"checked"`
	Troubles []trouble `json:"troubles,omitempty"`
}

// A worker is a member, with its work a second between the last two statuses.
type worker struct {
	msg.Member
	ShardRate float64 `json:"shardRate"`
	MapRate   float64 `json:"mapRate"`
	QueryRate float64 `json:"queryRate"`
}

// A monitor keeps a cluster's health for all the pages. A nil one has none.
type monitor struct {
	cluster   Cluster
	stopTicks func()
	ctx       context.Context
	cancel    context.CancelFunc
	asking    sync.WaitGroup

	mu       sync.Mutex
	health   health // its slices are replaced, never written
	polling  bool
	wanted   time.Time // by the last frame
	answered time.Time
	reported msg.Tick // by the last status
	lineage  string   // likewise
	stall    stallDetector
	apart    time.Time // since when the ticks have had another lineage, or zero
}

func newMonitor(cluster Cluster) (*monitor, error) {
	if cluster == nil {
		return nil, nil
	}
	m := &monitor{cluster: cluster}
	var err error
	if m.stopTicks, err = cluster.WatchTicks(m.hearTick); err != nil {
		return nil, err
	}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	return m, nil
}

func (m *monitor) close() {
	if m != nil {
		m.stopTicks()
		m.cancel()
		m.asking.Wait()
	}
}

func (m *monitor) hearTick(report msg.TickReport) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := m.health.TickMS[max(0, len(m.health.TickMS)+1-keptTicks):]
	m.health.Report, m.health.TickMS = &report, append(slices.Clip(kept), float32(report.TotalMS))
}

// read returns what is known now, given the newest tick or nil, and keeps statuses coming.
func (m *monitor) read(s *snapshot.Snapshot) *health {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.wanted = time.Now(); !m.polling {
		m.polling = true
		m.asking.Go(m.poll)
	}
	now := m.health
	if now.Checked = time.Since(m.answered) < statusTimeout+2*statusEvery; !now.Checked {
		now.Workers, now.Troubles, m.reported, m.lineage = nil, nil, 0, ""
	}
	ticks := m.stall.check(s, m.reported, time.Now())
	if len(ticks) == 0 {
		ticks = lateness(now.TickMS, s)
	}
	// When a lineage changes, the ticks and the status have the new one at different times.
	switch {
	case !m.isApart(s):
		m.apart = time.Time{}
	case m.apart.IsZero():
		m.apart, now.Checked = time.Now(), false
	case time.Since(m.apart) < 2*statusEvery:
		now.Checked = false
	default:
		ticks = []trouble{{Title: "Wrong Redis", Text: errWrongRedis.Error(), Stale: true}}
	}
	now.Troubles = slices.Concat(now.Troubles, ticks)
	return &now
}

// isApart reports whether a tick is of another lineage than the last status. The caller holds the lock.
func (m *monitor) isApart(s *snapshot.Snapshot) bool {
	return s != nil && m.lineage != "" && m.lineage != s.Lineage
}

// checkShown fails if a change would go to another world than the one that has this tick.
func (m *monitor) checkShown(s *snapshot.Snapshot) error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isApart(s) {
		return fmt.Errorf("not sent, since %w", errWrongRedis)
	}
	return nil
}

func (m *monitor) poll() {
	for wanted := true; wanted; {
		m.ask()
		open := sleep.For(m.ctx, statusEvery)
		m.mu.Lock()
		wanted = open && time.Since(m.wanted) < askFor
		m.polling = wanted
		m.mu.Unlock()
	}
}

func (m *monitor) ask() {
	ctx, cancel := context.WithTimeout(m.ctx, statusTimeout)
	defer cancel()
	status, err := m.cluster.Status(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.health.Workers = workersOf(status.Members, m.health.Workers, time.Since(m.answered))
	m.health.Troubles = troublesOfStatus(&status, err)
	m.reported, m.lineage, m.answered = status.Tick, status.Lineage, time.Now()
}

// workersOf gives each member its rates since it was among the earlier workers.
func workersOf(members []msg.Member, earlier []worker, elapsed time.Duration) []worker {
	workers := make([]worker, len(members))
	for i, member := range members {
		w := &workers[i]
		w.Member = member
		if j := slices.IndexFunc(earlier, func(e worker) bool { return e.ID == member.ID }); j >= 0 {
			w.ShardRate = float64(member.Shards-earlier[j].Shards) / elapsed.Seconds()
			w.MapRate = float64(member.Maps-earlier[j].Maps) / elapsed.Seconds()
			w.QueryRate = float64(member.Queries-earlier[j].Queries) / elapsed.Seconds()
		}
	}
	return workers
}
