package sim

import (
	"container/heap"
	"strconv"
	"time"
)

const (
	ms = time.Millisecond
	// never is later than any run ends.
	never = time.Duration(1 << 62)
)

// origin is the true time at which every run starts.
var origin = time.Unix(1_800_000_000, 0).UTC()

// A timeline is virtual time and what is due in it.
type timeline struct {
	now    time.Duration // since origin
	events events
	serial int
}

type event struct {
	at     time.Duration
	serial int // breaks ties
	run    func()
}

type events []*event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)   { *e = append(*e, x.(*event)) }

func (e events) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].serial < e[j].serial
}

func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

func (t *timeline) after(delay time.Duration, run func()) {
	t.serial++
	heap.Push(&t.events, &event{at: t.now + delay, serial: t.serial, run: run})
}

func (t *timeline) step() {
	e := heap.Pop(&t.events).(*event)
	t.now = e.at
	e.run()
}

// A process is one run of a program. A restart is a new process with a new id.
type process struct {
	sim  *sim
	id   string
	skew time.Duration // of its clock
	dead bool
	// Each of these lasts until that time.
	paused, offNATS, offRedis time.Duration
}

func (s *sim) newProcess(role string) *process {
	s.born++
	p := &process{sim: s, id: role + strconv.Itoa(s.born), skew: s.between(-s.maxSkew, s.maxSkew)}
	s.note("%s starts, with its clock off by %v", p.id, p.skew)
	return p
}

func (p *process) clock() time.Time { return origin.Add(p.sim.now + p.skew) }

// after runs something in the process, unless it has died by then. What falls
// due in a pause runs when that ends, in any order.
func (p *process) after(delay time.Duration, run func()) {
	p.sim.after(delay, func() { p.do(run) })
}

func (p *process) do(run func()) {
	switch s := p.sim; {
	case p.dead:
	case s.now < p.paused:
		p.after(p.paused-s.now+s.between(0, ms), run)
	default:
		run()
	}
}

// every runs something now and then once a period, while the process lives.
func (p *process) every(period time.Duration, run func()) {
	var again func()
	again = func() {
		run()
		p.after(period, again)
	}
	p.after(0, again)
}
