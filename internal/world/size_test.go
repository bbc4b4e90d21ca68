package world_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const fadingFile = `
world: test
factions: {blue: {enemies: [red]}, red: {}}
kinds: {threat: {half_life: 1s}}
profiles:
  soldier: {threat: {range: 3}}
maps:
  danger: 1 + normalize(threat(enemies))
`

func emptyWorld(cfg *config.Config, cache *mapcache.Cache) *world.World {
	empty, now := snapshot.New(cfg), time.Unix(1_800_000_000, 0)
	w := world.Resume(empty, empty.Head, cache, now, world.Options{Workers: 4})
	w.Begin(now)
	w.Finish(now)
	return w
}

func heapBytes() int64 {
	runtime.GC()
	runtime.GC() // which empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestASmallWorldIsSmallOnALargeLevel(t *testing.T) {
	s := newStageOn(t, testlevel.Build(t, 1, testlevel.Rect(0, 120, 0, 120, 0)), fadingFile, world.Options{})
	var crowd []msg.Agent
	for id := range 30 {
		crowd = append(crowd, soldier(msg.AgentID(id), float64(id)/2))
	}
	update := s.update("a", msg.OpPut, 1, crowd...)
	s.send(update)
	update.Tick = 0

	worlds, before := make([]*world.World, 20), heapBytes()
	for i := range worlds {
		w := emptyWorld(s.last.Config, s.cache)
		w.Submit(update, "", s.now)
		w.Begin(s.now)
		testenv.Equal(t, w.Finish(s.now).Snapshot.Checksum(), s.last.Checksum())
		worlds[i] = w
	}
	if each, oneLayer := (heapBytes()-before)/int64(len(worlds)), int64(8*s.level.NumNodes()); each > oneLayer/3 {
		t.Errorf("a world of 30 agents holds %d bytes, where one whole layer is %d", each, oneLayer)
	}
	runtime.KeepAlive(worlds)
}

func TestLayersAreGivenBackWhenInfluenceHasFaded(t *testing.T) {
	for _, takeOver := range []bool{false, true} {
		s := newStageOn(t, testlevel.Build(t, 1, testlevel.Rect(0, 40, 0, 40, 0)), fadingFile, world.Options{})
		s.send(s.update("a", msg.OpPut, 1, soldier(1, 5)))
		node := s.last.Agents.Record(0).Node
		s.send(s.update("a", msg.OpRemove, 2, soldier(1, 5)))
		if takeOver {
			s.takeOver()
		}
		s.now = s.now.Add(22 * time.Second)
		if s.tick(); s.last.Layer(0, 1).Value(node, s.last.TimeMS) == 0 {
			t.Error("the layer forgot while it had something left")
		}
		s.now = s.now.Add(3 * time.Second)
		s.tick()
		l := s.last.Layer(0, 1)
		if slices.ContainsFunc(slices.Concat(l.Sums, l.Peaks, l.PeakTimes), func(c *column.Chunk) bool { return c != column.Zeros }) {
			t.Error("the layer still has a chunk")
		}
	}
}
