package store_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestAPartitionIsFenced(t *testing.T) {
	t.Run("embedded", func(t *testing.T) {
		server := testenv.Must(embedded.Redis(""))(t)
		t.Cleanup(server.Close)
		checkPartition(t, server.Addr())
	})
	t.Run("real", func(t *testing.T) { checkPartition(t, startRedis(t, "port PORT").Addr) })
}

func checkPartition(t *testing.T, addr string) {
	ctx, raw := t.Context(), redis.NewClient(&redis.Options{Addr: addr})
	defer raw.Close()
	c := testenv.Must(store.Connect(store.Options{URL: "redis://" + addr}))(t)
	defer c.Close()
	world, floor := c.World("w"), uint64(1_800_000_000_000)
	claim := func(member string, edit func(*store.Claim)) (store.Grant, *store.Hold) {
		floor++
		c := store.Claim{Partition: msg.PartitionOf("a"), Member: member, Lease: time.Minute, Floor: snapshot.TickID{Epoch: floor}, NowMS: time.Now().UnixMilli()}
		if edit != nil {
			edit(&c)
		}
		g := testenv.Must(world.Claim(ctx, c))(t)
		return g, store.NewHold(c, g)
	}
	outcome := func(member string, edit func(*store.Claim)) store.Outcome {
		g, _ := claim(member, edit)
		return g.Outcome
	}
	keys := func() []string { return testenv.Must(raw.Keys(ctx, "*").Result())(t) }
	key := func(name string) string { return "kehai:{w.44}:" + name }
	cfg := testenv.Must(config.Parse("w", []byte("world: w\nfactions: {red: {}}\nprofiles: {p: {threat: {range: 2}}}\n"), testlevel.Build(t, 4, testlevel.Rect(0, 10, 0, 10, 0))))(t)
	var last *snapshot.Snapshot
	stored := world.Instance("a")
	commit := func(h *store.Hold, sum int64) error {
		next := snapshot.New(cfg)
		next.Leader, next.Epoch, next.Tick, next.Instance.ID = h.Member, h.Epoch, msg.Tick(floor)+msg.Tick(sum), "a"
		next.Layers[0].Sums = column.Column{column.Pack(&[column.ChunkLen]int64{3: sum % 2 * sum}, nil)}
		_, err := stored.Commit(ctx, h, &store.Commit{Base: last, Next: next})
		if err == nil {
			last = next
		}
		return err
	}
	readsBack := func() {
		t.Helper()
		library := new(store.Library)
		library.SetCurrent(cfg)
		view := testenv.Must(world.Instance("a").CatchUp(ctx, new(store.Replica), library, nil, false))(t)
		if s := view.Snapshot; s == nil || s.Head != last.Head || s.Checksum() != last.Checksum() {
			t.Fatalf("read back %+v, want %+v", s, last.Head)
		}
	}

	testenv.Equal(t, outcome("me", func(c *store.Claim) { c.Peek = true }), store.Empty)
	testenv.Equal(t, len(keys()), 0)
	_, mine := claim("me", nil)
	testenv.Equal(t, mine.Epoch, floor)
	testenv.Equal(t, outcome("rival", nil), store.Refused)
	testenv.Equal(t, outcome("me", func(c *store.Claim) { c.Floor.Epoch = mine.Epoch - 1 }), store.Refused)
	for sum := range int64(3) { // a chunk comes and goes
		testenv.Check(t, commit(mine, sum))
		readsBack()
	}
	testenv.Check(t, raw.HDel(ctx, key("in:a"), "index").Err())
	testenv.Check(t, commit(mine, 3))
	readsBack()

	late := store.NewHold(store.Claim{Partition: mine.Partition, Member: "me"}, store.Grant{Mark: snapshot.TickID{Epoch: mine.Epoch}})
	mine.Doubt(mine.Epoch)
	testenv.Check(t, world.Renew(ctx, mine, time.Minute))
	testenv.Equal(t, errors.Is(commit(late, 5), store.ErrFenced), true)

	testenv.Check(t, raw.HIncrBy(ctx, key("mark"), "count", -1).Err())
	testenv.Equal(t, errors.Is(commit(mine, 5), store.ErrHoldLost), true)

	testenv.Check(t, raw.Del(ctx, key("lease")).Err())
	testenv.Equal(t, outcome("rival", func(c *store.Claim) { c.AtLeast = snapshot.TickID{Epoch: mine.Epoch, Tick: 4} }), store.Refused)
	g, theirs := claim("rival", nil)
	if g.Other != (snapshot.TickID{Epoch: mine.Epoch, Tick: 3}) || g.KeepMS == 0 || !slices.Equal(g.IDs, []string{"a"}) {
		t.Fatalf("a successor is granted %+v", g)
	}
	testenv.Equal(t, errors.Is(stored.Erase(ctx, mine), store.ErrHoldLost), true)
	testenv.Check(t, stored.Erase(ctx, theirs))
	testenv.Check(t, world.Release(ctx, theirs, time.Minute))
	if ttl := raw.PTTL(ctx, key("mark")).Val(); len(keys()) != 1 || ttl <= 0 {
		t.Fatalf("an emptied partition has %v, for %v", keys(), ttl)
	}
	_, theirs = claim("rival", nil)
	testenv.Check(t, world.Release(ctx, theirs, 0))
	testenv.Equal(t, len(keys()), 0)
}
