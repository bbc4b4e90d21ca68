package engine

import (
	"context"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var errHandleClosed = msg.Errorf(msg.CodeUnavailable, "the instance's engine is closed; ask its world for another")

// Instance returns the Engine of one of the world's instances, which need not exist yet: until it does, and once
// it is removed, calls fail with msg.CodeNoInstance. Calls to different instances do not wait for each other.
func (e *Engine) Instance(id string) (*Engine, error) {
	if err := batch.CheckInstanceID(id); err != nil {
		return nil, err
	}
	return &Engine{family: e.family, instance: id}, nil
}

// SetInstances makes and removes instances of the world. They share its level and router, and each other's agent maps.
func (e *Engine) SetInstances(ctx context.Context, changes []msg.InstanceChange) (msg.Ack, error) {
	return e.root.SetInstances(ctx, changes)
}

// Instances lists the world's instances whose ids start with prefix, in order of id.
func (e *Engine) Instances(ctx context.Context, prefix string) ([]msg.Instance, error) {
	return e.root.Instances(ctx, prefix)
}

// world returns the one that calls go to.
func (e *Engine) world() *inprocess.World {
	switch {
	case e.instance == "":
		return e.root
	case e.closed.Load():
		return inprocess.Ended(errHandleClosed)
	}
	return e.root.Instance(e.instance)
}

// Close ends the world and its instances, and later calls fail with msg.CodeUnavailable. Closing an
// instance's Engine leaves the instance, and removes from it what was upserted, claimed or placed as owned.
func (e *Engine) Close() error {
	if e.instance == "" {
		return e.root.Close()
	}
	if !e.closed.Swap(true) {
		e.root.Instance(e.instance).Disown()
	}
	return nil
}
