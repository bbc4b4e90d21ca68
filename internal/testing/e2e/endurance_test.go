//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// number returns the figure that follows a name at the start of a line.
func number(b *testing.B, text, name string) float64 {
	b.Helper()
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `[ :](\S+)`).FindStringSubmatch(text)
	if match == nil {
		b.Fatalf("there is no %s", name)
	}
	return testenv.Must(strconv.ParseFloat(match[1], 64))(b)
}

func metric(b *testing.B, p *testcluster.Process, name string) float64 {
	b.Helper()
	_, text, err := get(p, "/metrics")
	testenv.Check(b, err)
	return number(b, text, name)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkSoak runs the chaos test's game, without faults, for -benchtime. It
// logs what could grow: its median in each quarter of the run.
func BenchmarkSoak(b *testing.B) {
	s := startSite(b)
	r := redis.NewClient(&redis.Options{Addr: s.Redis.Addr})
	defer r.Close()
	series := map[string][]float64{}
	note := func(name string, value float64) { series[name] = append(series[name], value) }
	pace := time.NewTicker(5 * time.Second)
	defer pace.Stop()
	for b.Loop() {
		for _, p := range s.Processes()[2:] {
			note(p.Name+" resident MB", metric(b, p, "process_resident_memory_bytes")/1e6)
			note(p.Name+" goroutines", metric(b, p, "go_goroutines"))
		}
		note("redis keys", float64(r.DBSize(b.Context()).Val()))
		note("redis chunks", float64(r.HLen(b.Context(), "kehai:{test}:chunks").Val()))
		note("redis MB", number(b, r.Info(b.Context(), "memory").Val(), "used_memory")/1e6)
		<-pace.C
	}
	s.verify()
	var lines []string
	for name, values := range series {
		line := fmt.Sprintf("%-42s", name)
		for quarter := range slices.Chunk(values, (len(values)+3)/4) {
			line += fmt.Sprintf("%8.1f", median(quarter))
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	fmt.Println(strings.Join(lines, "\n"))
}

// A flood is the outcome of sending requests on schedule, with no retries.
type flood struct {
	sent, answered, overloaded atomic.Int64

	mu sync.Mutex
	ms []float64 // of those answered
}

func sendFlood(conn *nats.Conn, subject string, request []byte, perSecond float64, length time.Duration) *flood {
	f := new(flood)
	var waiting sync.WaitGroup
	pace := time.NewTicker(time.Millisecond)
	defer pace.Stop()
	for start := time.Now(); time.Since(start) < length; <-pace.C {
		for float64(f.sent.Load()) < time.Since(start).Seconds()*perSecond {
			f.sent.Add(1)
			waiting.Go(func() { f.send(conn, subject, request) })
		}
	}
	waiting.Wait()
	return f
}

func (f *flood) send(conn *nats.Conn, subject string, request []byte) {
	start := time.Now()
	m, err := conn.Request(subject, request, 2*time.Second)
	var reply struct {
		Error *msg.Error `msgpack:"error"`
	}
	switch {
	case err != nil || msg.Decode(m.Data, &reply) != nil:
	case reply.Error == nil:
		f.answered.Add(1)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.ms = append(f.ms, time.Since(start).Seconds()*1000)
	case errors.Is(reply.Error, msg.CodeOverloaded):
		f.overloaded.Add(1)
	}
}

// BenchmarkOverload finds the rate of path requests that one pathfinder serves,
// and sends it five times that for 30 s, between two spells at a fifth of it.
func BenchmarkOverload(b *testing.B) {
	file, cfg := writeTown(b)
	f, rng := startFleet(b, file, 1), rand.New(rand.NewPCG(1, 1))
	tick := accepted(connect(b, f.NATSURL(), cfg.Name).Put(context.Background(), crowd(cfg, rng, 200)))(b)
	batch := msg.Request[msg.PathQuery]{V: msg.Version, TimeoutMS: 2000}
	for range 16 {
		batch.Queries = append(batch.Queries, msg.PathQuery{
			Fresh: msg.Fresh{MinTick: tick}, From: new(somewhere(cfg, rng)), To: somewhere(cfg, rng), Avoid: "4 * threat(all)",
		})
	}
	conn, request := testenv.Must(nats.Connect(f.NATSURL()))(b), testenv.Must(msg.Encode(&batch))(b)
	defer conn.Close()
	spell := func(name string, perSecond float64, length time.Duration) float64 {
		result := sendFlood(conn, msg.Subjects(cfg.Name).Query(msg.QueryPath), request, perSecond, length)
		sent, answered, overloaded := result.sent.Load(), result.answered.Load(), result.overloaded.Load()
		fmt.Printf("%-8s %6.0f requests/s: %6d answered, %6d overloaded, %4d unanswered; median %6.1f ms; pathfinder %3.0f MB\n", name, perSecond,
			answered, overloaded, sent-answered-overloaded, median(result.ms), metric(b, f.Pathfinders[0], "process_resident_memory_bytes")/1e6)
		return float64(answered) / length.Seconds()
	}
	for b.Loop() {
		rate := 100.0
		capacity := spell("probe", rate, 3*time.Second)
		for ; capacity > 0.8*rate && rate < 50_000; capacity = spell("probe", rate, 3*time.Second) {
			rate *= 2
		}
		spell("before", capacity/5, 3*time.Second)
		for range 3 {
			spell("overload", 5*capacity, 10*time.Second)
		}
		spell("after", capacity/5, 3*time.Second)
	}
}
