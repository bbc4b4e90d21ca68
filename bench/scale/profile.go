package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
)

// profile saves a service's CPU profile over the measured time, and then its heap.
func (b *bench) profile(ctx context.Context, p *testcluster.Process, dir string) error {
	base, file := "http://"+p.Addr+"/debug/pprof/", filepath.Join(dir, p.Name)
	seconds := max(1, int(b.Duration.Seconds()))
	if err := download(ctx, fmt.Sprint(base, "profile?seconds=", seconds), file+".cpu.pprof"); err != nil {
		return err
	}
	return download(ctx, base+"heap", file+".heap.pprof")
}

// profileSelf saves the generator's CPU profile over the measured time.
func (b *bench) profileSelf(ctx context.Context, dir string) error {
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		return err
	}
	sleep.For(ctx, b.Duration)
	pprof.StopCPUProfile()
	return os.WriteFile(filepath.Join(dir, generator+".cpu.pprof"), profile.Bytes(), 0o644)
}

func download(ctx context.Context, url, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %.200s", url, response.Status, body)
	}
	return os.WriteFile(path, body, 0o644)
}

// A cpuSplit is a service's CPU by whether more cores would share it, in percent.
type cpuSplit struct {
	Parallel float64 `json:"parallel"` // in loops that are spread over the cores, and in the collector's workers
	// The rest is on one goroutine each. They run beside each other, but none can use a second core.
	Loop  float64 `json:"loop"`  // the world's state machine
	NATS  float64 `json:"nats"`  // reading and writing the connection
	Redis float64 `json:"redis"` // the commit
	Other float64 `json:"other"` // mostly the scheduler
}

// splitCPU reads a CPU profile.
func splitCPU(ctx context.Context, path string) (*cpuSplit, error) {
	traces, err := exec.CommandContext(ctx, "go", "tool", "pprof", "-traces", path).Output()
	if err != nil {
		return nil, fmt.Errorf("go tool pprof -traces %s: %w", path, err)
	}
	return splitTraces(string(traces)), nil
}

// splitTraces reads what pprof's -traces prints: after each rule, a time and then a stack.
func splitTraces(traces string) *cpuSplit {
	var s cpuSplit
	total := 0.0
	for _, trace := range strings.Split(traces, "-----------+")[1:] {
		words := strings.Fields(trace)
		if len(words) < 2 {
			continue
		}
		took, err := time.ParseDuration(words[1])
		if err != nil {
			continue
		}
		in := func(parts ...string) bool {
			return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(trace, part) })
		}
		part := &s.Other
		switch {
		case in("base/parallel.spread", "runtime.gcBgMarkWorker"):
			part = &s.Parallel
		case in("coordinator/core."):
			part = &s.Loop
		case in("cluster/store.", "go-redis"):
			part = &s.Redis
		case in("nats-io/nats"):
			part = &s.NATS
		}
		*part, total = *part+took.Seconds(), total+took.Seconds()
	}
	for _, part := range [...]*float64{&s.Parallel, &s.Loop, &s.NATS, &s.Redis, &s.Other} {
		*part *= 100 / max(total, 1e-9)
	}
	return &s
}

func (s *cpuSplit) String() string {
	return fmt.Sprintf("%.1f%% cannot use more cores: its loop %.1f%%, NATS %.1f%%, Redis %.1f%%, other %.1f%%", 100-s.Parallel, s.Loop, s.NATS, s.Redis, s.Other)
}
