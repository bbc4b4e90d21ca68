package mapjob

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func randomBase(tb testing.TB) *graph.Level {
	return testenv.Must(graph.Build(testlevel.Random(1), graph.Options{Spacing: 2}))(tb)
}

// jobs returns, as they come off the wire, a job for some maps of a ground and the parts that go ahead of it.
func jobs(tb testing.TB, from, to *graph.Level) []*Job {
	emission := influence.Emission{Range: 9, Curve: influence.Curve{Shape: influence.Power, Power: 1}}
	var sent []*Job
	parts := EditParts(from, to)
	for i := range parts {
		job := Job{V: msg.Version, Kernel: influence.Version, Level: to.Hash(), Ground: to.GroundHash(), Edit: &parts[i]}
		if i == len(parts)-1 {
			job.Emissions = [][]byte{testenv.Must(emission.AppendBinary(nil))(tb)}
			nodes := slices.Collect(to.Nodes())
			for _, n := range nodes[len(nodes)-4:] {
				job.AddKey(0, influence.Pose{Node: n})
			}
		}
		sent = append(sent, new(Job))
		testenv.Check(tb, msg.Decode(testenv.Must(msg.Encode(&job))(tb), sent[i]))
	}
	return sent
}

func TestAWorkerHasTheLeadersGroundOrSaysThatItHasNot(t *testing.T) {
	base, rng := randomBase(t), rand.New(rand.NewPCG(1, 1))
	grounds, leader, sent, missed := NewGrounds(randomBase(t)), base, base, 0
	var late []*Job
	for step := range 100 {
		edit := testlevel.RandomEdit(t, leader, rng)
		if step == 60 { // enough for several parts from the base
			for i := range 2000 {
				edit.Add = append(edit.Add, testlevel.Solid(graph.Box{Min: testlevel.At(float64(i), 50, 0), Max: testlevel.At(float64(i+1), 51, 1)}))
			}
		}
		leader = testlevel.Apply(t, leader, edit)
		if step%10 == 5 {
			sent, leader = leader, testlevel.Apply(t, leader, testlevel.RandomEdit(t, leader, rng)) // a job was lost
		}
		for got := (*graph.Level)(nil); got == nil; {
			all := jobs(t, sent, leader)
			sent = base // unless an answer comes
			for _, job := range all {
				if late = append(late, job); rng.IntN(8) == 0 {
					continue
				}
				if _, err := grounds.Take(late[max(0, len(late)-1-rng.IntN(6))]); err != nil && !Failure(job, err).NoGround {
					t.Fatalf("step %d: %v", step, err)
				}
				var err error
				if got, err = grounds.Take(job); err != nil {
					if missed++; !Failure(job, err).NoGround {
						t.Fatalf("step %d: %v", step, err)
					}
				}
			}
			if got != nil {
				job := all[len(all)-1]
				want := testenv.Must(new(Computer).AppendMaps(nil, job, leader))(t)
				if sent = leader; !bytes.Equal(testenv.Must(new(Computer).AppendMaps(nil, job, got))(t), want) {
					t.Fatalf("step %d: the worker's maps are not the leader's", step)
				}
			}
		}
	}
	if missed == 0 {
		t.Error("the worker never lacked a ground")
	}
}

func TestAnEditThatMakesAnotherGroundIsRefused(t *testing.T) {
	base := randomBase(t)
	job := jobs(t, base, testlevel.WithBoxes(t, base, graph.Box{Min: testlevel.At(5, 0, 5), Max: testlevel.At(9, 3, 9)}))[0]
	job.Ground++
	_, err := NewGrounds(base).Take(job)
	testenv.ErrorHas(t, err, "does not make the job's ground")
}

func FuzzEdit(f *testing.F) {
	base, rng := randomBase(f), rand.New(rand.NewPCG(2, 2))
	level := base
	for range 12 {
		level = testlevel.Apply(f, level, testlevel.RandomEdit(f, level, rng))
		part := EditParts(base, level)[0]
		f.Add(level.GroundHash(), part.Size, part.Offset, part.Data)
	}
	f.Fuzz(func(t *testing.T, ground uint64, size, offset int, data []byte) {
		job := &Job{Kernel: influence.Version, Ground: ground, Edit: &EditPart{Size: size, Offset: offset, Data: data}}
		job.AddKey(0, influence.Pose{})
		if got, err := NewGrounds(base).Take(job); err == nil && got.GroundHash() != ground {
			t.Errorf("it gives ground %x for %x", got.GroundHash(), ground)
		}
	})
}
