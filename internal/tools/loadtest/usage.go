package loadtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Usage is what one process used in the measured time.
type Usage struct {
	Name       string  `json:"name"`
	CPUSeconds float64 `json:"cpu_seconds"`
	// MemoryBytes is resident: the most seen in a watched process, and the
	// last that a member reported.
	MemoryBytes int64 `json:"memory_bytes"`
}

// A Member is what one service did in the measured time, by its own account.
// Members with the same Process share one figure of CPU and of memory.
type Member struct {
	Usage
	Role     msg.Role `json:"role"`
	Process  string   `json:"process"`
	BytesIn  int64    `json:"bytes_in"`
	BytesOut int64    `json:"bytes_out"`
	Maps     int64    `json:"maps"`
	Queries  int64    `json:"queries"`
}

// addMembers takes the difference of two accounts. A member that joined between
// them counts from its start, and one that left is lost.
func (r *Result) addMembers(before, after []msg.Member) {
	if before == nil {
		return
	}
	for _, now := range after {
		var then msg.Member
		if i := slices.IndexFunc(before, func(m msg.Member) bool { return m.ID == now.ID }); i >= 0 {
			then = before[i]
		}
		m := Member{
			Usage: Usage{Name: now.ID, CPUSeconds: now.CPUSeconds - then.CPUSeconds, MemoryBytes: now.MemoryBytes},
			Role:  now.Role, Process: now.Process,
			BytesIn: now.BytesIn - then.BytesIn, BytesOut: now.BytesOut - then.BytesOut,
			Maps: now.Maps - then.Maps, Queries: now.Queries - then.Queries,
		}
		r.Members = append(r.Members, m)
		r.NATSBytes += m.BytesIn + m.BytesOut
	}
	slices.SortFunc(r.Members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name))
	})
}

// A Process is one to watch, on this machine.
type Process struct {
	Name string
	PID  int
}

// ParseProcess reads NAME=PID.
func ParseProcess(text string) (Process, error) {
	name, number, _ := strings.Cut(text, "=")
	pid, err := strconv.Atoi(number)
	if name == "" || err != nil || pid <= 0 {
		return Process{}, fmt.Errorf("%q is not NAME=PID, as in redis=4711", text)
	}
	return Process{Name: name, PID: pid}, nil
}

// Usage returns the process's CPU time since it started, and its memory now.
// It needs Linux's /proc.
func (p Process) Usage() (Usage, error) {
	proc, err := procfs.NewProc(p.PID)
	if err != nil {
		return Usage{}, err
	}
	stat, err := proc.Stat()
	return Usage{Name: p.Name, CPUSeconds: stat.CPUTime(), MemoryBytes: int64(stat.ResidentMemory())}, err
}

// A watcher follows some processes. One that ends keeps its last reading.
type watcher struct {
	processes []Process
	last      []Usage
	lastAt    time.Time
	used      []Usage // since begin
}

func newWatcher(processes []Process) (*watcher, error) {
	w := &watcher{processes: processes, lastAt: time.Now()}
	for _, p := range processes {
		usage, err := p.Usage()
		if err != nil {
			return nil, fmt.Errorf("watching %s: process %d must be running on this Linux machine: %w", p.Name, p.PID, err)
		}
		w.last = append(w.last, usage)
	}
	w.begin()
	return w, nil
}

// sample returns each process's memory, and the cores that it has kept busy
// since the last sample.
func (w *watcher) sample() (cores []float64, memoryBytes []int64) {
	seconds := max(time.Since(w.lastAt).Seconds(), 1e-3)
	w.lastAt = time.Now()
	for i, p := range w.processes {
		now, err := p.Usage()
		if err != nil || now.CPUSeconds < w.last[i].CPUSeconds {
			now = Usage{CPUSeconds: w.last[i].CPUSeconds}
		}
		cpu := now.CPUSeconds - w.last[i].CPUSeconds
		w.last[i] = now
		w.used[i].CPUSeconds += cpu
		w.used[i].MemoryBytes = max(w.used[i].MemoryBytes, now.MemoryBytes)
		cores, memoryBytes = append(cores, cpu/seconds), append(memoryBytes, now.MemoryBytes)
	}
	return cores, memoryBytes
}

// begin starts the totals again, from the last sample.
func (w *watcher) begin() {
	w.used = []Usage{}
	for _, p := range w.processes {
		w.used = append(w.used, Usage{Name: p.Name})
	}
}

// end returns the totals up to the last sample.
func (w *watcher) end() []Usage { return w.used }
