package loadtest

import (
	"errors"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// stageNames are the stages of a tick, in the order of stageTimes.
var stageNames = [...]string{"snap", "maps", "reduce", "commit"}

func stageTimes(t *msg.TickReport) [len(stageNames)]float64 {
	return [...]float64{t.SnapMS, t.MapsMS, t.ReduceMS, t.CommitMS}
}

// A recorder gathers what happens in a run, from any goroutine. The totals cover
// what was due from from to end, however late it was answered. The current
// second covers what has been answered in it.
type recorder struct {
	from, end time.Time

	mu                             sync.Mutex
	counts                         Counts
	tick, visible, query, obstacle histogram
	event, order, frame, instance  histogram
	stages                         [len(stageNames)]histogram
	byType                         map[msg.QueryType]histogram

	second                     Second
	secondVisible, secondQuery histogram
}

func newRecorder(from, end time.Time) *recorder {
	r := &recorder{
		from: from, end: end,
		counts: Counts{Errors: map[msg.Code]*ErrorCount{}, Paths: map[msg.PathStatus]int{}},
		tick:   newHistogram(), visible: newHistogram(), query: newHistogram(), obstacle: newHistogram(), event: newHistogram(),
		order: newHistogram(), frame: newHistogram(), instance: newHistogram(),
		byType:        map[msg.QueryType]histogram{},
		secondVisible: newHistogram(), secondQuery: newHistogram(),
	}
	for i := range r.stages {
		r.stages[i] = newHistogram()
	}
	return r
}

func (r *recorder) covers(t time.Time) bool { return !t.Before(r.from) && t.Before(r.end) }

func (r *recorder) ticked(t msg.TickReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	late := 0
	if t.Late {
		late = 1
	}
	s := &r.second
	s.Agents = t.Agents
	s.Ticks++
	s.LateTicks += late
	s.TickMaxMS = max(s.TickMaxMS, t.TotalMS)
	s.RedisBytes += float64(t.RedisBytes)
	s.NewMaps += float64(t.CacheMisses)
	for i, ms := range stageTimes(&t) {
		s.StageMS[i] += ms
	}
	if !r.covers(time.Now()) {
		return
	}
	c := &r.counts
	c.WorldAgents = max(c.WorldAgents, t.Agents)
	c.Ticks++
	c.LateTicks += late
	c.AgentTicks += int64(t.Agents)
	c.RowsApplied += int64(t.Rows)
	c.MoverPaths, c.MoversWaiting = c.MoverPaths+int64(t.Paths), max(c.MoversWaiting, t.MoversWaiting)
	c.CacheHits += int64(t.CacheHits)
	c.CacheMisses += int64(t.CacheMisses)
	c.CacheBytes = t.CacheBytes
	c.RedisBytes += t.RedisBytes
	r.tick.add(t.TotalMS, 1)
	for i, ms := range stageTimes(&t) {
		r.stages[i].add(ms, 1)
	}
}

// updated records an update that has just ended. It was
// due at the last of dues, and stands in for the skipped ones before.
func (r *recorder) updated(dues []time.Time, rows int, ack msg.Ack, err error) {
	if len(dues) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	failed := ack.Refused
	if err != nil {
		failed = rows
	}
	r.second.Errors += failed
	if !r.covers(dues[len(dues)-1]) {
		return
	}
	r.counts.Updates += int64(rows)
	r.counts.UpdateErrors += int64(failed)
	for _, warning := range ack.Warnings {
		if warning.Code == msg.CodeOffMesh { // walkers go through crates, so being inside one is expected
			r.counts.OffMesh++
		}
	}
	r.refused(rows, ack, err)
}

// changedObstacles records changes of crates that have just become visible, or failed.
func (r *recorder) changedObstacles(due time.Time, rows int, ack msg.Ack, err error) {
	r.changed(due, rows, ack, err, r.obstacle, &r.counts.ObstacleChanges, &r.counts.ObstacleErrors)
}

// changed adds an update that has just become visible, or failed, to its times and to two of r.counts.
func (r *recorder) changed(due time.Time, rows int, ack msg.Ack, err error, times histogram, sent, errs *int64) {
	ms, failed := millis(time.Since(due)), ack.Refused
	if err != nil {
		failed = rows
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.second.Errors += failed; r.covers(due) {
		times.add(ms, rows)
		*sent, *errs = *sent+int64(rows), *errs+int64(failed)
		r.refused(rows, ack, err)
	}
}

// heard records events that have just been read, and whether they complete a tick.
func (r *recorder) heard(news *msg.Events, looked bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.covers(time.Now()) {
		return
	}
	r.event.add(news.AgeMS, len(news.Events))
	r.counts.Events += int64(len(news.Events))
	if looked {
		r.counts.WatchTicks++
	}
	if news.Stale != nil {
		r.counts.WatchesStale++
		r.failed(news.Stale, 1)
	}
}

// refused counts, by code, the failure of a whole update or else of its rows.
func (r *recorder) refused(rows int, ack msg.Ack, err error) {
	if err != nil {
		r.failed(err, rows)
		return
	}
	for _, e := range ack.Errors {
		r.failed(&msg.Error{Code: e.Code, Message: e.Message}, 1)
	}
}

// waited records that rows, due at each of those times, have waited until now.
func (r *recorder) waited(dues []time.Time, rows int) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, due := range dues {
		r.secondVisible.add(millis(now.Sub(due)), rows)
		if r.covers(due) {
			r.visible.add(millis(now.Sub(due)), rows)
		}
	}
}

// answered records a batch of n queries that has just been answered, or failed.
func (r *recorder) answered(due time.Time, kind msg.QueryType, n int, out outcome) {
	ms := millis(time.Since(due))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secondQuery.add(ms, n)
	r.second.Queries += float64(n)
	r.second.Errors += len(out.errs)
	if !r.covers(due) {
		return
	}
	if _, ok := r.byType[kind]; !ok {
		r.byType[kind] = newHistogram()
	}
	r.byType[kind].add(ms, n)
	r.query.add(ms, n)
	r.counts.Queries += int64(n)
	r.counts.QueryErrors += int64(len(out.errs))
	for _, err := range out.errs {
		r.failed(err, 1)
	}
	for status, count := range out.statuses {
		r.counts.Paths[status] += count
	}
}

func (r *recorder) failed(err error, n int) {
	code, ok := errors.AsType[msg.Code](err)
	if !ok {
		code = msg.CodeUnavailable
	}
	if r.counts.Errors[code] == nil {
		r.counts.Errors[code] = &ErrorCount{First: err.Error()}
	}
	r.counts.Errors[code].Count += n
}

// skipped records n rows or queries that were not sent. total is the one of r.counts that they add to.
func (r *recorder) skipped(total *int64, due time.Time, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.second.Skipped += n
	if r.covers(due) {
		*total += int64(n)
	}
}

// endSecond returns the current second, which lasted length, and starts the next.
func (r *recorder) endSecond(length time.Duration) Second {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.second
	r.second = Second{Agents: s.Agents}
	for i := range s.StageMS {
		s.StageMS[i] /= float64(max(s.Ticks, 1))
	}
	s.Queries /= length.Seconds()
	s.NewMaps /= length.Seconds()
	s.RedisBytes /= length.Seconds()
	s.VisibleP99MS = r.secondVisible.takeP99()
	s.QueryP99MS = r.secondQuery.takeP99()
	return s
}

func (r *recorder) fill(result *Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	result.Counts = r.counts
	result.TickMS, result.VisibleMS, result.QueryMS = r.tick.latency(), r.visible.latency(), r.query.latency()
	result.ObstacleMS, result.EventMS = r.obstacle.latency(), r.event.latency()
	result.OrderMS, result.FrameMS = r.order.latency(), r.frame.latency()
	result.InstanceMS = r.instance.latency()
	result.EventRate = float64(result.Events) / result.Seconds
	for i, name := range stageNames {
		result.StageMS[name] = r.stages[i].latency()
	}
	for kind, h := range r.byType {
		result.QueryMSByType[kind] = h.latency()
	}
	result.TickRate = float64(result.Ticks) / result.Seconds
	result.LatePercent = percent(int64(result.LateTicks), int64(result.Ticks))
	result.SkippedPercent = max(
		percent(result.SkippedUpdates, result.SkippedUpdates+result.Updates),
		percent(result.SkippedObstacles, result.SkippedObstacles+result.ObstacleChanges),
		percent(result.SkippedQueries, result.SkippedQueries+result.Queries))
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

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
