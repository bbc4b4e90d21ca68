package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/prometheus/procfs"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
)

// A usage is what the whole cluster holds at one time, and has used so far.
type usage struct {
	cpuSeconds, residentMB    float64 // of every process
	heapMB, goroutines        float64 // of the services, after a collection
	redisMB, keys, redisCalls float64
}

func get(p *testcluster.Process, path string) string {
	response, err := http.Get("http://" + p.Addr + path)
	fatal.Check(err)
	defer response.Body.Close()
	return string(fatal.Must(io.ReadAll(response.Body)))
}

// figure returns the number after a name at the start of a line.
func figure(text, name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + `[ :](\S+)`).FindStringSubmatch(text)
	if found == nil {
		fatal.Check(fmt.Errorf("there is no figure %s", name))
	}
	return fatal.Must(strconv.ParseFloat(found[1], 64))
}

func (t *trial) cpuAndResident() (cpuSeconds, residentMB float64) {
	for _, p := range t.Processes() {
		stat := fatal.Must(fatal.Must(procfs.NewProc(p.PID())).Stat())
		cpuSeconds, residentMB = cpuSeconds+stat.CPUTime(), residentMB+float64(stat.ResidentMemory())/1e6
	}
	return cpuSeconds, residentMB
}

func (t *trial) usage() (u usage) {
	for _, p := range t.Processes()[2:] {
		for range 3 { // pools and cleanups take more than one collection
			get(p, "/debug/pprof/heap?gc=1")
		}
		metrics := get(p, "/metrics")
		u.heapMB, u.goroutines = u.heapMB+figure(metrics, "go_memstats_heap_alloc_bytes")/1e6, u.goroutines+figure(metrics, "go_goroutines")
	}
	u.cpuSeconds, u.residentMB = t.cpuAndResident()
	r := redis.NewClient(&redis.Options{Addr: t.Redis.Addr})
	defer r.Close()
	info := fatal.Must(r.Info(t.ctx).Result())
	u.redisMB, u.redisCalls, u.keys = figure(info, "used_memory")/1e6, figure(info, "total_commands_processed"), float64(fatal.Must(r.DBSize(t.ctx).Result()))
	return u
}

func (u usage) String() string {
	return fmt.Sprintf("%.0f MB resident, %.1f MB of heap, %.0f goroutines, %.0f keys in %.1f MB of Redis", u.residentMB, u.heapMB, u.goroutines, u.keys, u.redisMB)
}
