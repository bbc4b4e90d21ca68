package loadtest

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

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

// A processMonitor follows some processes. One that ends keeps its last reading.
type processMonitor struct {
	processes []Process
	last      []Usage
	lastAt    time.Time
	used      []Usage // from begin to the last sample
}

func newProcessMonitor(processes []Process) (*processMonitor, error) {
	w := &processMonitor{processes: processes, lastAt: time.Now()}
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
func (w *processMonitor) sample() (cores []float64, memoryBytes []int64) {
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
func (w *processMonitor) begin() {
	w.used = []Usage{}
	for _, p := range w.processes {
		w.used = append(w.used, Usage{Name: p.Name})
	}
}
