package reducer

import (
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A rig is a reducer on an open floor, with a propagator at hand.
type rig struct {
	*Reducer
	t        *testing.T
	cache    *mapcache.Cache
	computer *mapjob.Computer
	live     []*snapshot.Record
}

func (r *rig) Uses(*mapcache.Set) bool { return true }
func (r *rig) Busy() bool              { return false }

func (r *rig) PinMaps() {
	for _, record := range r.live {
		r.resolver.Pin(record)
	}
}

const (
	guard = iota // profiles, in order of name
	soldier
)

func newRig(t *testing.T, cacheBytes int64) *rig {
	t.Helper()
	cfg, err := config.Parse("world", []byte(`
world: test
factions: {red: {}}
profiles:
  guard: {threat: {range: 6, anchor: exact}}
  soldier: {threat: {range: 6}}
`), testlevel.Build(t, 1, testlevel.Rect(0, 30, 0, 30, 0)))
	if err != nil {
		t.Fatal(err)
	}
	cache := mapcache.New(cacheBytes)
	r := &rig{Resume(NewResolver(cache, cfg, cfg.Level), snapshot.NewLayers(cfg, cfg.Level)), t, cache, new(mapjob.Computer), nil}
	cache.Join(r)
	return r
}

func (r *rig) at(node graph.NodeID, profile uint8) *snapshot.Record {
	record := &snapshot.Record{Pose: influence.Pose{Node: node, Pos: geom.Fix(r.resolver.Config.Level.NodePos(node))}}
	record.State, record.Strength, record.Profile = snapshot.Ownerless, influence.StrengthOne, profile
	return record
}

func (r *rig) results(s *mapcache.Shard) []byte {
	data, err := r.computer.AppendMaps(nil, &s.Job, s.Level)
	if err != nil {
		r.t.Fatal(err)
	}
	return data
}

// move makes a change, computing what it lacks, and returns how many maps that was.
func (r *rig) move(from, to *snapshot.Record) (computed int) {
	for !r.Change(from, to) {
		s := r.cache.Take(mapcache.Urgent, mapjob.MaxKeys)
		computed += s.Job.Len()
		if _, err := r.cache.Feed(s, 0, r.results(s)); err != nil {
			r.t.Fatal(err)
		}
	}
	r.Reduce(1, 0)
	return computed
}

var nobody = new(snapshot.Record)

func TestAgentsAtOneNodeShareAMap(t *testing.T) {
	r := newRig(t, 1<<20)
	got := []int{r.move(nobody, r.at(5, soldier)), r.move(nobody, r.at(5, soldier)), r.move(r.at(5, soldier), r.at(6, soldier)), r.move(r.at(6, soldier), r.at(5, soldier))}
	if want := []int{1, 0, 1, 0}; !slices.Equal(got, want) {
		t.Errorf("computed %v maps, want %v", got, want)
	}
}

func TestTheCacheStaysBoundedAndKeepsWhatIsInUse(t *testing.T) {
	const limit = 20_000
	for _, profile := range []uint8{soldier, guard} {
		r := newRig(t, limit)
		still, walker := r.at(0, profile), nobody
		r.move(nobody, still)
		for node := range graph.NodeID(500) {
			next := r.at(node+1, profile)
			if computed := r.move(walker, next); computed != 1 {
				t.Fatalf("step %d took %d maps; the one in use should have been kept", node, computed)
			}
			walker = next
			r.live = []*snapshot.Record{still, walker}
			r.cache.Sweep()
			if r.cache.Bytes() > limit || profile == guard && r.cache.Bytes() > limit/10 {
				t.Fatalf("after step %d the cache has %d bytes", node, r.cache.Bytes())
			}
		}
		if r.move(still, nobody)+r.move(walker, nobody) != 0 {
			t.Error("a map in use was dropped")
		}
		if slices.ContainsFunc(r.layers[0].sums, func(c *column.Chunk) bool { return c != column.Zeros }) {
			t.Error("the layer is not back to zero")
		}
	}
}

func TestResultsCountOnceHoweverTheyArrive(t *testing.T) {
	r := newRig(t, 1<<20)
	for node := range graph.NodeID(3) {
		r.Change(nobody, r.at(node, soldier))
	}
	first := r.cache.Take(mapcache.Urgent, 10)
	r.cache.Requeue(first)
	second, data := r.cache.Take(mapcache.Urgent, 10), r.results(first)
	for offset := range data {
		for try, want := range []bool{true, false} {
			if fed, err := r.cache.Feed(first, offset, data[offset:offset+1]); fed != want || err != nil {
				t.Fatalf("byte %d, try %d: fed %v, %v", offset, try, fed, err)
			}
		}
	}
	size := r.cache.Bytes()
	if _, err := r.cache.Feed(second, 0, data); err != nil || !first.Done() || r.cache.Missing(mapcache.Urgent) != 0 || r.cache.Bytes() != size {
		t.Errorf("%v; %d maps missing; %d bytes became %d", err, r.cache.Missing(mapcache.Urgent), size, r.cache.Bytes())
	}
}

func TestAMoveOnKnownGroundAllocatesNothing(t *testing.T) {
	r := newRig(t, 1<<20)
	here, there := r.at(1, soldier), r.at(200, soldier)
	r.move(nobody, here)
	r.move(here, there)
	queues, a := r.Queues(1), adder{sums: make([]influence.Sums, 1)}
	allocations := testing.AllocsPerRun(100, func() {
		r.Change(there, here)
		for tile := range numTiles {
			a.addTile(queues, tile)
			queues[0].tiles[tile] = queues[0].tiles[tile][:0]
		}
		here, there = there, here
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
