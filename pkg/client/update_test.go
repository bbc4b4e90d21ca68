package client_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestABatchIsSplitAndItsRefusalsKeepTheirRows(t *testing.T) {
	t.Parallel()
	s := newStage(t, 4096)
	co := s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
		refuse(u, reply, msg.CodeInvalid, 7, 1500, 2999)
		return true
	})
	c := s.connect(client.Options{})
	agents := soldiers(0, 2999)
	agents[1500].TTL = -time.Second
	ack, err := c.Upsert(t.Context(), agents)
	if err != nil || ack.Accepted != 2997 || ack.Tick != 100 || len(ack.Errors) != 3 ||
		ack.Errors[0].Row != 7 || !strings.Contains(ack.Errors[1].Message, "time to live") || ack.Errors[2].Row != 2999 {
		t.Fatalf("got %+v, %v", ack, err)
	}
	parts := co.got(msg.OpUpsert)
	slices.SortFunc(parts, func(a, b *msg.Update) int { return int(a.Seq) - int(b.Seq) })
	var all []msg.AgentID
	for _, u := range slices.CompactFunc(parts, func(a, b *msg.Update) bool { return a.Seq == b.Seq }) {
		all = append(all, ids(u)...)
	}
	if len(parts) < 10 || len(all) != 3000 || !slices.IsSorted(all) {
		t.Errorf("%d parts held %d rows; in order: %v", len(parts), len(all), slices.IsSorted(all))
	}

	if ack := accepted(t)(c.Remove(t.Context(), make([]msg.AgentID, 2000))); ack.Accepted != 2000 {
		t.Errorf("removed %d", ack.Accepted)
	}
	gate := msg.GateChange{Name: strings.Repeat("g", 5000), Shut: true, Remove: true, Min: &msg.Point{}, Max: &msg.Point{}}
	if ack := accepted(t)(c.SetGates(t.Context(), slices.Repeat([]msg.GateChange{gate}, 100))); ack.Accepted != 100 {
		t.Errorf("set %d gates", ack.Accepted)
	}
}

func TestARetryIsTheSameUpdate(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	tries := 0
	co := s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
		if u.Op != msg.OpUpsert {
			return true
		}
		reply.Tick += msg.Tick(tries)
		switch tries++; tries {
		case 1:
			return false
		case 2:
			reply.Error = msg.Errorf(msg.CodeOverloaded, "busy")
		case 3:
			reply.Error = msg.Errorf(msg.CodeNotReady, "starting")
		default:
			refuse(u, reply, msg.CodeConflict, 2)
		}
		return true
	})
	// The unanswered copy may have been applied, so the conflict may be real, and stands.
	ack, err := s.connect(client.Options{}).Upsert(t.Context(), soldiers(1, 2))
	if err != nil || ack.Refused != 1 || ack.Errors[0].Code != msg.CodeConflict {
		t.Errorf("got %+v, %v", ack, err)
	}
	for _, u := range co.got(msg.OpUpsert) {
		if u.Seq != 1 || u.Tick != 100 || u.Len() != 2 {
			t.Errorf("a copy has seq %d, tick %d and %d rows", u.Seq, u.Tick, u.Len())
		}
	}
}

func TestAConflictFromAnOldStampGetsOneMoreTry(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	co := s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
		if u.Op == msg.OpUpsert {
			reply.Tick = 101
			refuse(u, reply, msg.CodeNotOwner, 1)
			refuse(u, reply, msg.CodeConflict, 4)
			if u.Tick < 101 {
				refuse(u, reply, msg.CodeConflict, 3)
			}
		}
		return true
	})
	ack, err := s.connect(client.Options{}).Upsert(t.Context(), soldiers(1, 5))
	sent := co.got(msg.OpUpsert)
	if len(sent) > 1 && sent[1].Tick == sent[0].Tick {
		t.Log("the machine stalled for so long that the update was sent twice, so its conflicts stand")
		return
	}
	want := []msg.RowError{{Row: 0, Code: msg.CodeNotOwner, Message: "not_owner"}, {Row: 3, Code: msg.CodeConflict, Message: "conflict"}}
	if err != nil || !slices.Equal(ack.Errors, want) {
		t.Errorf("got %+v, %v", ack, err)
	}
	if last := sent[len(sent)-1]; last.Seq != sent[0].Seq || !slices.Equal(ids(last), []msg.AgentID{3, 4}) {
		t.Errorf("sent %v again, as number %d", ids(last), last.Seq)
	}
}

func TestAStaleUpdateIsRestampedWithoutWhatWasRemovedSince(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	removed := false
	co := s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
		removed = removed || u.Op == msg.OpRemove
		switch {
		case u.Op != msg.OpUpsert:
		case !removed:
			reply.Error = msg.Errorf(msg.CodeOverloaded, "busy")
		case u.Tick != 7: // the client's tick is in the future
			reply.Tick, reply.Error = 7, msg.Errorf(msg.CodeStale, "stale")
		}
		return true
	})
	c := s.connect(client.Options{})
	wait := c.StartUpsert(t.Context(), soldiers(1, 3))
	accepted(t)(c.Remove(t.Context(), []msg.AgentID{2}))
	accepted(t)(wait())
	for _, u := range co.got(msg.OpUpsert) {
		if u.Seq != 1 || u.Tick == 7 && !slices.Equal(ids(u), []msg.AgentID{1, 3}) {
			t.Errorf("sent %v as number %d at tick %d", ids(u), u.Seq, u.Tick)
		}
	}
}

func TestAChangeOfWriterAsksForTheTickFirst(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	co := s.coordinator(nil)
	c := s.connect(client.Options{})
	for i, call := range []struct {
		op msg.Op
		do func() (msg.Ack, error)
	}{
		{msg.OpPut, func() (msg.Ack, error) { return c.Put(t.Context(), soldiers(1, 1)) }},
		{msg.OpRemove, func() (msg.Ack, error) { return c.Remove(t.Context(), []msg.AgentID{1}) }},
		{msg.OpGates, func() (msg.Ack, error) { return c.SetGates(t.Context(), []msg.GateChange{{Name: "door"}}) }},
		{msg.OpClaim, func() (msg.Ack, error) { return c.Claim(t.Context(), soldiers(1, 1)) }},
	} {
		if len(co.got(msg.OpHello)) > 0 {
			t.Errorf("a session was started before %s", call.op)
		}
		co.change(func() { co.tick = msg.Tick(200 + i) })
		accepted(t)(call.do())
		if u := co.got(call.op)[0]; u.Tick != msg.Tick(200+i) || u.Seq != uint64(i+1) {
			t.Errorf("%s has tick %d and seq %d", call.op, u.Tick, u.Seq)
		}
	}
}

func TestAgentsAreRestoredWhenTheSessionEnds(t *testing.T) {
	t.Parallel()
	for name, worldLost := range map[string]bool{"taken for dead": false, "world lost": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, 0)
			restoring := false
			co := s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
				if u.Op == msg.OpUpsert && restoring {
					refuse(u, reply, msg.CodeNotOwner, 7)
				} else if u.Op == msg.OpUpsert {
					refuse(u, reply, msg.CodeUnknownName, 4)
				}
				return true
			})
			restores := make(chan client.Restore, 8)
			c := s.connect(client.Options{OnRestore: func(r client.Restore) { restores <- r }})
			agents := soldiers(1, 7)
			agents[0].Strength, agents[0].Facing, agents[0].Profile = new(2.5), 90, "tank"
			agents[4].TTL, agents[5].TTL = time.Millisecond, time.Hour
			if _, err := c.Upsert(t.Context(), agents); err != nil {
				t.Fatal(err)
			}
			accepted(t)(c.Remove(t.Context(), []msg.AgentID{2}))
			accepted(t)(c.Put(t.Context(), agents[2:3]))
			pings := len(co.got(msg.OpPing))
			testenv.Eventually(t, func() error { // until agent 5's millisecond is over
				if len(co.got(msg.OpPing)) < pings+3 {
					return errors.New("the client does not ping")
				}
				return nil
			})

			co.change(func() {
				if restoring = true; worldLost {
					co.lineage, co.tick = "second", 3
				} else {
					co.session++
				}
			})
			if r := <-restores; r.WorldLost != worldLost || r.Restored != 2 || !slices.Equal(r.Dropped, []msg.AgentID{7}) {
				t.Errorf("reported %+v", r)
			}
			sent := co.got(msg.OpUpsert)
			u := sent[len(sent)-1]
			if !slices.Equal(ids(u), []msg.AgentID{1, 6, 7}) || u.Seq <= 3 || worldLost && u.Tick != 3 {
				t.Fatalf("restored %v as number %d at tick %d", ids(u), u.Seq, u.Tick)
			}
			if batch.Strength(u, 0) != 2.5 || batch.Facing(u, 0) != 90 || u.Profiles[batch.ProfileIndex(u, 0)] != "tank" || point(batch.Position(u, 1)) != agents[5].At {
				t.Errorf("restored %+v", u)
			}
			if ttl := batch.TTL(u, 1); ttl >= time.Hour || ttl < 55*time.Minute || batch.TTL(u, 0) != 0 {
				t.Errorf("times to live of %v and %v", batch.TTL(u, 0), ttl)
			}
		})
	}
}

func TestAnUpdateInAnEndedSessionWaitsForTheRestore(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	co := s.coordinator(nil)
	// Without pings, only the update can find out that the session has ended.
	co.change(func() {
		co.script = func(u *msg.Update, _ *msg.UpdateReply) bool { return u.Op != msg.OpPing }
	})
	c := s.connect(client.Options{})
	accepted(t)(c.Upsert(t.Context(), soldiers(1, 2)))
	co.change(func() { co.session++ })
	moved := soldiers(2, 2)
	moved[0].At[0] = 50
	accepted(t)(c.Upsert(t.Context(), moved))

	newest := map[msg.AgentID]*msg.Update{}
	for _, u := range co.got(msg.OpUpsert) {
		for _, id := range ids(u) {
			if u.Session == 2 && (newest[id] == nil || u.Seq > newest[id].Seq) {
				newest[id] = u
			}
		}
	}
	if u := newest[2]; len(newest) != 2 || point(batch.Position(u, slices.Index(ids(u), 2)))[0] != 50 {
		t.Errorf("the new session has %v", newest)
	}
}

func TestCloseFailsCallsAndSaysBye(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	co := s.coordinator(func(u *msg.Update, _ *msg.UpdateReply) bool { return u.Op != msg.OpUpsert })
	c := s.connect(client.Options{})
	wait := c.StartUpsert(t.Context(), soldiers(1, 2))
	if err := c.Close(); err != nil || len(co.got(msg.OpBye)) == 0 {
		t.Errorf("no goodbye: %v", err)
	}
	if ack, err := wait(); !errors.Is(err, msg.CodeUnavailable) || ack.Refused != 2 {
		t.Errorf("the call under way got %+v, %v", ack, err)
	}
	_, updateErr := c.Upsert(t.Context(), soldiers(1, 1))
	_, queryErr := c.Status(t.Context())
	if text := fmt.Sprint(updateErr, queryErr); strings.Count(text, "client is closed") != 2 {
		t.Errorf("later calls got %s", text)
	}
}

func TestUnacknowledgedUpdatesAreBounded(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	s.coordinator(func(u *msg.Update, _ *msg.UpdateReply) bool { return u.Op != msg.OpUpsert })
	c := s.connect(client.Options{})
	for range 4091 { // each counts for just over 16 KiB
		c.StartUpsert(t.Context(), soldiers(1, 1))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if c.StartUpsert(ctx, soldiers(1, 1)); ctx.Err() == nil {
		t.Error("it did not wait for room")
	}
}

// BenchmarkUpsert includes the NATS server and a coordinator that only decodes,
// which account for nearly all of the bytes allocated.
func BenchmarkUpsert(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := newStage(b, 0)
			answer(s, subjects.Update(), func(*msg.Update) *msg.UpdateReply { return &msg.UpdateReply{V: msg.Version, Session: 1} })
			c, agents := s.connect(client.Options{}), soldiers(1, n)
			accepted(b)(c.Upsert(b.Context(), agents))
			runtime.GC()
			b.ReportAllocs()
			for b.Loop() {
				accepted(b)(c.Upsert(b.Context(), agents))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/agent")
		})
	}
}

func TestAConflictIsNotTriedAgainOverALaterCall(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	overtaken := false
	co := s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
		overtaken = overtaken || u.Seq == 2
		switch {
		case u.Seq != 1:
		case !overtaken:
			reply.Error = msg.Errorf(msg.CodeOverloaded, "busy")
		case u.Tick < 101:
			reply.Tick = 101
			refuse(u, reply, msg.CodeConflict, 1)
		}
		return true
	})
	c := s.connect(client.Options{})
	wait := c.StartUpsert(t.Context(), soldiers(1, 1))
	if _, err := c.Upsert(t.Context(), soldiers(1, 1)); err != nil {
		t.Fatal(err)
	}
	if ack, err := wait(); err != nil || ack.Refused != 1 {
		t.Errorf("got %+v, %v, after sending %d upserts", ack, err, len(co.got(msg.OpUpsert)))
	}
}

func point(x, y, z float64) msg.Point { return msg.Point{x, y, z} }
