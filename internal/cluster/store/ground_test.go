package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func obstacle(name string, x, y float64) *snapshot.Entry {
	box := graph.Box{Min: testlevel.At(x, y, 5.2), Max: testlevel.At(x+2.5, y+2, 8.3)}
	return &snapshot.Entry{Key: snapshot.Key{Kind: snapshot.Obstacle, Name: name}, Solid: testlevel.Solid(box), Shut: true}
}

func patch(t *testing.T, l *graph.Level, name string, x float64) *snapshot.Entry {
	p := testlevel.Patch(t, l, name, graph.Box{Min: testlevel.At(x, 0, 30), Max: testlevel.At(x+2, 0, 38)}, testlevel.Rect(x, x+2, 30, 38, 0))
	return &snapshot.Entry{Key: snapshot.Key{Kind: snapshot.Patch, Name: name}, Source: snapshot.NewSource(p.Source()), Patch: p}
}

// under returns the next tick, with another table.
func under(t testing.TB, base *snapshot.Snapshot, table snapshot.Table) *snapshot.Snapshot {
	next := following(base)
	next.Table, next.Level = table, testlevel.Apply(t, base.Level, table.Edit(base.Table))
	next.Layers[0].Sums = next.Layers[0].Sums.Resized(column.Chunks(next.Level.NumNodes()))
	return next
}

func TestOneObstacleAmongThousandsIsOneBucket(t *testing.T) {
	m, first := newMemory(t)
	fields := len(m.chunks)
	table := first.Table.With(patch(t, first.Level, "deck", 3))
	for i := range 5000 {
		table = table.With(obstacle(fmt.Sprint(i), float64(i), 50))
	}
	second := under(t, first, table)
	m.commit(first, second)
	var r Replica
	held, _ := m.reads(&r, nil, second)

	third := under(t, second, table.With(obstacle("crate", 9.1, 0)))
	written := 0
	for _, f := range m.commit(second, third).Chunks {
		if strings.HasPrefix(f.Name, "table:") || strings.HasPrefix(f.Name, "patch:") {
			written++
		}
	}
	held, wants := m.reads(&r, held, third)
	if read := wants[len(wants)-1].Chunks; written != 1 || len(read) > 5 || held.Level.GroundHash() != third.Level.GroundHash() {
		t.Errorf("wrote %d buckets and patches, and read %v", written, read)
	}

	bare := under(t, third, first.Table)
	m.commit(third, bare)
	if held, _ = m.reads(&r, held, bare); len(m.chunks) != fields || held.Level != held.Config.Level {
		t.Errorf("%d fields are left of %d, or the ground is not the base", len(m.chunks), fields)
	}
}

func TestAReplicaReadsAWorldThatGainsAPatchInEveryTick(t *testing.T) {
	m, last := newMemory(t)
	view, _, err := m.catchUp(new(Replica), nil, func() {
		name := fmt.Sprint("tile", last.Tick)
		for i := 0; pmap.GroupOf(pmap.String(name)) != 0; i++ { // one bucket, so that only the patch is new
			name = fmt.Sprint("tile", last.Tick, "_", i)
		}
		next := under(t, last, last.Table.With(patch(t, last.Level, name, 3)))
		m.commit(last, next)
		last = next
	})
	if err != nil || view.Snapshot.Table.Count(snapshot.Patch) == 0 {
		t.Errorf("got %+v, %v", view, err)
	}
}

func TestATickOfAnotherKernelIsReadOnThisOnesGround(t *testing.T) {
	m, first := newMemory(t)
	second := under(t, first, first.Table.With(obstacle("other", 20.1, 0)).With(obstacle("crate", 9.1, 0)))
	second.Table = second.Table.Without(snapshot.Key{Kind: snapshot.Obstacle, Name: "other"}) // as if it carved otherwise
	m.commit(first, second)
	_, _, err := m.catchUp(new(Replica), nil, nil)
	testenv.ErrorHas(t, err, "damaged")

	third := following(second)
	third.Kernel++
	m.commit(second, third)
	view, _, err := m.catchUp(new(Replica), nil, nil)
	testenv.Check(t, err)
	held := view.Snapshot
	if !held.Level.Inside(testlevel.At(10, 0, 6)) || held.Layers[0].Sums.At(column.ChunkLen) != 2 {
		t.Error("the crate or the layer is missing")
	}
	successor := following(held)
	successor.Epoch, successor.Kernel = held.Epoch+1, first.Kernel
	testenv.Equal(t, m.commit(held, successor).Upgrade, true)
	m.reads(new(Replica), nil, successor)
}

// One obstacle moves among others that are off the mesh, from the commit's plan to a replica's snapshot.
func BenchmarkStoreOneChange(b *testing.B) {
	for _, others := range []int{0, 1 << 16} {
		b.Run(fmt.Sprint("among ", others), func(b *testing.B) {
			m, last := newMemory(b)
			table := last.Table
			for i := range others {
				table = table.With(obstacle(fmt.Sprint(i), float64(100+3*i), 0))
			}
			var r Replica
			var held *snapshot.Snapshot
			step := func() int {
				next := under(b, last, table.With(obstacle("crate", 9.1+float64(last.Tick%2), 0)))
				w := m.commit(last, next)
				view, _, err := m.catchUp(&r, held, nil)
				testenv.Check(b, err)
				last, held = next, view.Snapshot
				return w.Bytes()
			}
			step()
			step()
			written := 0
			for b.Loop() {
				written = step()
			}
			b.ReportMetric(float64(written), "B-written/op")
		})
	}
}
