package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// snapshotFlags is worldFlags for a command that needs a whole tick, with its level. A cluster's is
// read from Redis: NATS carries only queries and their answers.
type snapshotFlags struct {
	Files    fileFlags     `embed:""`
	World    string        `env:"KEHAI_WORLD" placeholder:"NAME" group:"Redis" help:"The name of the running world."`
	Instance string        `placeholder:"ID" group:"Redis" help:"One of its instances, in place of the world itself."`
	Redis    store.Options `embed:""`
	Timeout  time.Duration `default:"30s" group:"Redis" help:"How long to wait for the tick."`
	NATS     string        `name:"nats" hidden:""` // taken only to say what to use instead
}

// snapshot returns the newest tick of the world that the flags name.
func (t *snapshotFlags) snapshot(ctx context.Context, out *output) (*snapshot.Snapshot, error) {
	f, url := &t.Files, t.Redis.URL
	if err := f.checkUnused(); err != nil {
		return nil, err
	}
	switch {
	case f.given():
		world, err := f.openLocal(ctx, out)
		if err != nil {
			return nil, err
		}
		defer world.Close()
		return world.Snapshot(), nil
	case url == "" || t.World == "":
		return nil, errors.New("no world: give a level file, --config FILE, or --redis URL and --world NAME")
	case !msg.ValidName(t.World):
		return nil, fmt.Errorf("%.80q cannot name a world; use 1 to %d letters, digits, _ or -", t.World, msg.MaxNameBytes)
	}
	if err := batch.CheckInstanceID(t.Instance); t.Instance != "" && err != nil {
		return nil, err
	}
	return t.fromRedis(ctx)
}

func (t *snapshotFlags) fromRedis(ctx context.Context) (*snapshot.Snapshot, error) {
	redis, err := store.Connect(t.Redis)
	if err != nil {
		return nil, err
	}
	defer redis.Close()
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	var view store.View
	if world := redis.World(t.World); t.Instance != "" {
		view, err = world.Instance(t.Instance).CatchUp(ctx, new(store.Replica), new(store.Library), nil, true)
	} else {
		view, err = world.CatchUp(ctx, new(store.Replica), nil, true)
	}
	if err != nil {
		return nil, msg.Errorf(msg.CodeUnavailable, "cannot read the world %s from Redis: %v", t.World, err)
	}
	if view.Snapshot == nil && t.Instance != "" {
		return nil, batch.NoInstance(t.World, t.Instance)
	}
	if view.Snapshot == nil {
		return nil, msg.Errorf(msg.CodeNotReady, "Redis has no tick of the world %s; check the name, and that its coordinator has run", t.World)
	}
	return view.Snapshot, nil
}
