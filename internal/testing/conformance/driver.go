package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A goHandle is a client of the Go SDK, with what its driver keeps beside it.
type goHandle struct {
	*client.Client
	follower *client.Follower
	frame    msg.Frame
	started  []func() (msg.Ack, error)
	restores *restoreLog
}

type restoreLog struct {
	mu   sync.Mutex
	list []msg.Restore
}

func (l *restoreLog) add(r msg.Restore) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = append(l.list, r)
}

func (l *restoreLog) take() (list []msg.Restore) {
	l.mu.Lock()
	defer l.mu.Unlock()
	list, l.list = l.list, nil
	return list
}

// A goDriver has the open handles, by name.
type goDriver map[string]*goHandle

// A method makes one call, given its arguments in JSON.
type method func(args []byte) (any, error)

// drive is the Go SDK's driver.
func drive(in io.Reader, out io.Writer) error {
	d := goDriver{}
	for requests, replies := json.NewDecoder(in), json.NewEncoder(out); requests.More(); {
		var args json.RawMessage
		q := request{Args: &args}
		if err := requests.Decode(&q); err != nil {
			return err
		}
		call := d.methods(q)[q.Call]
		if call == nil {
			return fmt.Errorf("there is no call %q", q.Call)
		}
		var answer reply
		if result, err := call(args); err == nil {
			answer.Result = result
		} else if !errors.As(err, &answer.Error) {
			return fmt.Errorf("%s: %w", q.Call, err)
		}
		if err := replies.Encode(answer); err != nil {
			return err
		}
	}
	return nil
}

func with[A, R any](call func(context.Context, A) (R, error)) method {
	return func(data []byte) (any, error) {
		var args A
		if len(data) > 0 {
			if err := decodeStrictly(data, &args); err != nil {
				return nil, err
			}
		}
		return call(context.Background(), args)
	}
}

func plain[R any](call func(context.Context) (R, error)) method {
	return func([]byte) (any, error) { return call(context.Background()) }
}

// change is with for a call that may be started now and finished later. Its rows are read as J.
func change[J interface{ row() T }, T any](h *goHandle, later bool, start func(context.Context, []T) func() (msg.Ack, error)) method {
	return with(func(ctx context.Context, given []J) (any, error) {
		rows := make([]T, len(given))
		for i := range given {
			rows[i] = given[i].row()
		}
		wait := start(ctx, rows)
		if !later {
			return wait()
		}
		h.started = append(h.started, wait)
		return nil, nil
	})
}

type (
	jsonAgent struct {
		msg.Agent
		TTLMS int64 `json:"ttl_ms"`
	}
	jsonOrder struct {
		msg.Order
		Kind string `json:"kind"`
	}
	jsonObstacle struct{ msg.ObstacleChange }
	jsonOptions  struct {
		URL       string `json:"url"`
		World     string `json:"world"`
		Instance  string `json:"instance"`
		TimeoutMS int64  `json:"timeout_ms"`
		MaxAgeMS  int64  `json:"max_age_ms"`
	}
	// jsonNPC is the argument of each call of a follower.
	jsonNPC struct {
		NPC        msg.AgentID
		Query      msg.PathQuery
		At, Target msg.Point
	}
)

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

func (a jsonAgent) row() msg.Agent {
	a.TTL = milliseconds(a.TTLMS)
	return a.Agent
}

func (o jsonOrder) row() msg.Order {
	for o.Order.Kind <= msg.OrderRelease && o.Order.Kind.String() != o.Kind {
		o.Order.Kind++
	}
	return o.Order
}

func (o jsonObstacle) row() msg.ObstacleChange { return o.ObstacleChange }

func (d goDriver) open(name string, c *client.Client, restores *restoreLog) {
	d[name] = &goHandle{Client: c, follower: client.NewFollower(c, client.FollowOptions{}), restores: restores}
}

func (d goDriver) methods(q request) map[string]method {
	if q.Call == "connect" {
		return map[string]method{"connect": with(func(ctx context.Context, o jsonOptions) (any, error) {
			restores := new(restoreLog)
			c, err := client.Connect(ctx, client.Options{
				URL: o.URL, World: o.World, Instance: o.Instance,
				Timeout: milliseconds(o.TimeoutMS), MaxAge: milliseconds(o.MaxAgeMS), OnRestore: restores.add,
			})
			if err == nil {
				d.open(q.On, c, restores)
			}
			return nil, err
		})}
	}
	h := d[q.On]
	return map[string]method{
		"instance": with(func(_ context.Context, a struct{ ID, As string }) (any, error) {
			c, err := h.Instance(a.ID)
			if err == nil {
				d.open(a.As, c, h.restores)
			}
			return nil, err
		}),
		"set_instances": with(h.SetInstances), "instances": with(h.Instances),
		"close":    plain(func(context.Context) (any, error) { return nil, h.Close() }),
		"restores": plain(func(context.Context) (any, error) { return h.restores.take(), nil }),
		"finish": plain(func(context.Context) (msg.Ack, error) {
			wait := h.started[0]
			h.started = h.started[1:]
			return wait()
		}),

		"upsert": change[jsonAgent](h, q.Start, h.StartUpsert), "claim": change[jsonAgent](h, q.Start, h.StartClaim),
		"put": change[jsonAgent](h, q.Start, h.StartPut), "order": change[jsonOrder](h, q.Start, h.StartOrder),
		"set_obstacles": change[jsonObstacle](h, q.Start, h.StartSetObstacles),
		"remove":        with(h.Remove), "set_gates": with(h.SetGates), "set_patches": with(h.SetPatches),

		"sample": with(h.Sample), "path": with(h.Path), "best": with(h.Best), "release": with(h.Release),
		"explain": with(h.Explain), "links": with(h.Links), "nearest": with(h.Nearest), "ray": with(h.Ray),
		"slide": with(h.Slide), "random": with(h.Random), "nearby": with(h.Nearby), "level": with(h.Level),
		"status": plain(h.Status), "agents": plain(h.Agents), "obstacles": with(h.Obstacles), "patches": with(h.Patches),

		"poll_frame": with(func(ctx context.Context, q msg.FrameQuery) (any, error) {
			return &h.frame, h.PollFrame(ctx, q, &h.frame)
		}),
		"wait_frame": with(func(ctx context.Context, q msg.FrameQuery) (any, error) {
			return &h.frame, h.WaitFrame(ctx, q, &h.frame)
		}),

		"watch": with(h.Watch), "poll_events": plain(h.PollEvents),
		"unwatch": with(func(ctx context.Context, given []msg.AgentID) (any, error) { // which JSON has as strings
			ids := make([]msg.WatchID, len(given))
			for i, id := range given {
				ids[i] = msg.WatchID(id)
			}
			return nil, h.Unwatch(ctx, ids)
		}),

		"refresh": plain(h.follower.Refresh),
		"follow":  with(func(_ context.Context, a jsonNPC) (any, error) { h.follower.Follow(a.NPC, a.Query); return nil, nil }),
		"forget":  with(func(_ context.Context, a jsonNPC) (any, error) { h.follower.Forget(a.NPC); return nil, nil }),
		"step": with(func(_ context.Context, a jsonNPC) (any, error) {
			s := h.follower.Step(a.NPC, a.At, a.Target)
			return map[string]any{"to": s.To, "link": s.Link, "status": s.Status, "done": s.Done, "error": s.Error}, nil
		}),
	}
}
