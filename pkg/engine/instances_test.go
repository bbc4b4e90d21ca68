package engine_test

import (
	"errors"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const crypt = "factions: {red: {}, blue: {}}\nprofiles: {ghoul: {threat: {range: 6}}}\n"

func TestInstancesAreApartAndComeAndGo(t *testing.T) {
	ctx, now := t.Context(), time.Unix(1000, 0)
	level := testlevel.Build(t, 1, testlevel.Rect(0, 20, 0, 20, 0))
	world := testenv.Must(engine.New([]byte(crypt), level, engine.Options{Now: func() time.Time { return now }}))(t)
	a, b := testenv.Must(world.Instance("a"))(t), testenv.Must(world.Instance("b"))(t)
	count := func(e *engine.Engine) int { return testenv.Must(e.Status(ctx))(t).Agents }
	gone := func(e *engine.Engine) bool { _, err := e.Status(ctx); return errors.Is(err, msg.CodeNoInstance) }
	if !gone(a) {
		t.Error("an instance answers before it is made")
	}
	ack := testenv.Must(world.SetInstances(ctx, []msg.InstanceChange{{ID: "a"}, {ID: "no.dots"}, {ID: "b", TTLMS: 5000}}))(t)
	if ack.Accepted != 2 || len(ack.Errors) != 1 || ack.Errors[0].Row != 1 {
		t.Fatalf("got %+v", ack)
	}
	ghoul := func(id msg.AgentID, faction string) []msg.Agent {
		return []msg.Agent{{ID: id, At: msg.Point{5, 0, 5}, Faction: faction, Profile: "ghoul"}}
	}
	testenv.Must(a.Upsert(ctx, ghoul(1, "red")))(t)
	testenv.Must(a.Put(ctx, ghoul(2, "blue")))(t)
	testenv.Must(b.Upsert(ctx, ghoul(1, "red")))(t)
	if count(world) != 0 || count(a) != 2 || count(b) != 1 {
		t.Errorf("the world, a and b have %d, %d and %d agents", count(world), count(a), count(b))
	}

	_, err := world.Replace(ctx, []byte("factions: {red: {}}\nprofiles: {ghoul: {threat: {range: 6}}}\n"), level)
	testenv.ErrorHas(t, err, `instance "a"`)
	testenv.Must(world.Replace(ctx, []byte(crypt+"tick_rate: 20\n"), level))(t)
	if rate := testenv.Must(a.Status(ctx))(t).TickRate; rate != 20 {
		t.Errorf("after an edit, an instance has a tick rate of %v", rate)
	}

	now = now.Add(time.Minute)
	testenv.Must(b.Remove(ctx, []msg.AgentID{1}))(t)
	if now = now.Add(4 * time.Second); gone(b) {
		t.Error("an instance went before it had been empty for its time to live")
	}
	if now = now.Add(time.Second); !gone(b) {
		t.Error("an empty instance outlived its time")
	}

	testenv.Check(t, a.Close())
	if list := testenv.Must(world.Instances(ctx, ""))(t); len(list) != 1 || list[0].ID != "a" || list[0].Agents != 1 {
		t.Errorf("after a handle was closed, the instances are %+v", list)
	}
	a = testenv.Must(world.Instance("a"))(t)
	before := testenv.Must(a.Status(ctx))(t).Tick
	testenv.Must(world.SetInstances(ctx, []msg.InstanceChange{{ID: "a", Remove: true}, {ID: "a"}}))(t)
	if status := testenv.Must(a.Status(ctx))(t); status.Agents != 0 || status.Tick <= before {
		t.Errorf("made again after tick %d, it has %d agents at tick %d", before, status.Agents, status.Tick)
	}
}
