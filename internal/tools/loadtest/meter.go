package loadtest

import (
	"errors"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A histogram holds times to three significant digits.
type histogram struct{ micros *hdrhistogram.Histogram }

func newHistogram() histogram {
	return histogram{hdrhistogram.New(1, time.Hour.Microseconds(), 3)}
}

func (h histogram) add(ms float64, n int) {
	micros := min(max(int64(ms*1000), 0), time.Hour.Microseconds())
	_ = h.micros.RecordValues(micros, int64(n)) // it fails only out of range
}

func (h histogram) latency() Latency {
	if h.micros.TotalCount() == 0 {
		return Latency{}
	}
	return Latency{
		Count: h.micros.TotalCount(),
		Mean:  float64(int64(h.micros.Mean())) / 1000,
		P50:   float64(h.micros.ValueAtPercentile(50)) / 1000,
		P99:   float64(h.micros.ValueAtPercentile(99)) / 1000,
		Max:   float64(h.micros.Max()) / 1000,
	}
}

// takeP99 returns the 99th percentile, and starts afresh.
func (h histogram) takeP99() float64 {
	l := h.latency()
	h.micros.Reset()
	return l.P99
}

// stageNames are the stages of a tick, in the order of stageTimes.
var stageNames = [...]string{"snap", "maps", "reduce", "commit"}

func stageTimes(t *msg.TickReport) [len(stageNames)]float64 {
	return [...]float64{t.SnapMS, t.MapsMS, t.ReduceMS, t.CommitMS}
}

// A meter gathers what happens in a run, from any goroutine. The totals cover
// what was due from from to end, however late it was answered. The current
// second covers what has been answered in it.
type meter struct {
	from, end time.Time

	mu                   sync.Mutex
	counts               Counts
	tick, visible, query histogram
	stages               [len(stageNames)]histogram
	byType               map[msg.QueryType]histogram

	second                     Second
	secondVisible, secondQuery histogram
}

func newMeter(from, end time.Time) *meter {
	m := &meter{
		from: from, end: end,
		counts: Counts{Errors: map[msg.Code]*ErrorCount{}, Paths: map[msg.PathStatus]int{}},
		tick:   newHistogram(), visible: newHistogram(), query: newHistogram(),
		byType:        map[msg.QueryType]histogram{},
		secondVisible: newHistogram(), secondQuery: newHistogram(),
	}
	for i := range m.stages {
		m.stages[i] = newHistogram()
	}
	return m
}

func (m *meter) covers(t time.Time) bool { return !t.Before(m.from) && t.Before(m.end) }

func (m *meter) ticked(t msg.TickReport) {
	m.mu.Lock()
	defer m.mu.Unlock()
	late := 0
	if t.Late {
		late = 1
	}
	s := &m.second
	s.Agents = t.Agents
	s.Ticks++
	s.LateTicks += late
	s.TickMaxMS = max(s.TickMaxMS, t.TotalMS)
	s.RedisBytes += float64(t.RedisBytes)
	s.NewMaps += float64(t.CacheMisses)
	for i, ms := range stageTimes(&t) {
		s.StageMS[i] += ms
	}
	if !m.covers(time.Now()) {
		return
	}
	c := &m.counts
	c.WorldAgents = max(c.WorldAgents, t.Agents)
	c.Ticks++
	c.LateTicks += late
	c.AgentTicks += int64(t.Agents)
	c.RowsApplied += int64(t.Rows)
	c.CacheHits += int64(t.CacheHits)
	c.CacheMisses += int64(t.CacheMisses)
	c.CacheBytes = t.CacheBytes
	c.RedisBytes += t.RedisBytes
	m.tick.add(t.TotalMS, 1)
	for i, ms := range stageTimes(&t) {
		m.stages[i].add(ms, 1)
	}
}

// updated records an update that has just become visible, or failed. It was
// due at the last of dues, and stands in for the skipped ones before.
func (m *meter) updated(dues []time.Time, rows int, ack msg.Ack, err error) {
	if len(dues) == 0 {
		return
	}
	m.waited(dues, rows)
	m.mu.Lock()
	defer m.mu.Unlock()
	failed := ack.Refused
	if err != nil {
		failed = rows
	}
	m.second.Errors += failed
	if !m.covers(dues[len(dues)-1]) {
		return
	}
	m.counts.Updates += int64(rows)
	m.counts.UpdateErrors += int64(failed)
	m.counts.OffMesh += int64(len(ack.Warnings))
	if err != nil {
		m.failed(err, rows)
		return
	}
	for _, e := range ack.Errors {
		m.failed(refusal(e), 1)
	}
}

// waited records that rows, due at each of those times, have waited until now.
func (m *meter) waited(dues []time.Time, rows int) {
	now := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, due := range dues {
		m.secondVisible.add(millis(now.Sub(due)), rows)
		if m.covers(due) {
			m.visible.add(millis(now.Sub(due)), rows)
		}
	}
}

// answered records a batch of n queries that has just been answered, or failed.
func (m *meter) answered(due time.Time, kind msg.QueryType, n int, out outcome) {
	ms := millis(time.Since(due))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.secondQuery.add(ms, n)
	m.second.Queries += float64(n)
	m.second.Errors += len(out.errs)
	if !m.covers(due) {
		return
	}
	if _, ok := m.byType[kind]; !ok {
		m.byType[kind] = newHistogram()
	}
	m.byType[kind].add(ms, n)
	m.query.add(ms, n)
	m.counts.Queries += int64(n)
	m.counts.QueryErrors += int64(len(out.errs))
	for _, err := range out.errs {
		m.failed(err, 1)
	}
	for status, count := range out.statuses {
		m.counts.Paths[status] += count
	}
}

func (m *meter) failed(err error, n int) {
	code, ok := errors.AsType[msg.Code](err)
	if !ok {
		code = msg.CodeUnavailable
	}
	if m.counts.Errors[code] == nil {
		m.counts.Errors[code] = &ErrorCount{First: err.Error()}
	}
	m.counts.Errors[code].Count += n
}

func (m *meter) skippedUpdates(due time.Time, rows int) {
	m.skipped(&m.counts.SkippedUpdates, due, rows)
}
func (m *meter) skippedQueries(due time.Time, n int) { m.skipped(&m.counts.SkippedQueries, due, n) }

func (m *meter) skipped(total *int64, due time.Time, n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.second.Skipped += n
	if m.covers(due) {
		*total += int64(n)
	}
}

// endSecond returns the current second, which lasted length, and starts the next.
func (m *meter) endSecond(length time.Duration) Second {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.second
	m.second = Second{Agents: s.Agents}
	for i := range s.StageMS {
		s.StageMS[i] /= float64(max(s.Ticks, 1))
	}
	s.Queries /= length.Seconds()
	s.NewMaps /= length.Seconds()
	s.RedisBytes /= length.Seconds()
	s.VisibleP99MS = m.secondVisible.takeP99()
	s.QueryP99MS = m.secondQuery.takeP99()
	return s
}

func (m *meter) fill(r *Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.Counts = m.counts
	r.TickMS, r.VisibleMS, r.QueryMS = m.tick.latency(), m.visible.latency(), m.query.latency()
	for i, name := range stageNames {
		r.StageMS[name] = m.stages[i].latency()
	}
	for kind, h := range m.byType {
		r.QueryMSByType[kind] = h.latency()
	}
	r.TickRate = float64(r.Ticks) / r.Seconds
	r.LatePercent = percent(int64(r.LateTicks), int64(r.Ticks))
	r.SkippedPercent = max(
		percent(r.SkippedUpdates, r.SkippedUpdates+r.Updates),
		percent(r.SkippedQueries, r.SkippedQueries+r.Queries))
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
