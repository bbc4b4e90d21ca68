package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
	"weak"

	"golang.org/x/sync/errgroup"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxByes is how many handles say goodbye at once, when their parent closes.
const maxByes = 256

// handles are the clients of instances that share one client's connection. One that owns something is kept
// alive by its own goroutines. Any other may be collected once the caller lets go of it, so handles that
// are never closed do not pile up.
type handles struct {
	mu   sync.Mutex
	byID map[string]weak.Pointer[Client]
}

// Instance returns the client of one of the world's instances, on c's connection. It makes no call, so the
// instance need not exist yet: until it does, and once it is removed, calls fail with msg.CodeNoInstance.
//
// One id gives one client until that is closed. Closing it removes what it owns and leaves the instance;
// closing c closes it too.
func (c *Client) Instance(id string) (*Client, error) {
	if err := batch.CheckInstanceID(id); err != nil {
		return nil, err
	}
	root := c.root
	all := &root.handles
	all.mu.Lock()
	defer all.mu.Unlock()
	if root.life.Err() != nil {
		return nil, root.whyEnded()
	}
	if handle := all.find(root, id); handle != nil && handle.life.Err() == nil {
		return handle, nil
	}
	options := root.options
	options.Instance = id
	handle := root.newClient(root.life, options)
	handle.root = root
	mine, end := weak.Make(handle), handle.end
	if all.byID == nil {
		all.byID = map[string]weak.Pointer[Client]{}
	}
	all.byID[id] = mine
	runtime.AddCleanup(handle, func(id string) {
		end(errClosed)
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.byID[id] == mine {
			delete(all.byID, id)
		}
	}, id)
	return handle, nil
}

// find is called with the lock held.
func (h *handles) find(root *Client, id string) *Client {
	if id == root.options.Instance {
		return root
	}
	return h.byID[id].Value()
}

// open returns the handles that are still in use.
func (h *handles) open() (open []*Client) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, handle := range h.byID {
		if c := handle.Value(); c != nil {
			open = append(open, c)
		}
	}
	return open
}

// closeAll returns the first failure. After one, the rest leave their agents to the owner timeout.
func closeAll(clients []*Client) error {
	byes, failed := errgroup.WithContext(context.Background())
	byes.SetLimit(maxByes)
	for _, c := range clients {
		byes.Go(func() error {
			if failed.Err() != nil {
				c.forgetInstance()
			}
			return c.guard(c.Close)
		})
	}
	return byes.Wait()
}

// SetInstances makes and removes instances of the world. It returns once that is committed, and a new
// instance answers. A row refused with msg.CodeUnavailable may or may not have been applied.
func (c *Client) SetInstances(ctx context.Context, changes []msg.InstanceChange) (ack msg.Ack, err error) {
	ctx, cancel := c.callContext(ctx)
	defer cancel()
	for first := 0; first < len(changes); {
		part := batch.PackInstanceChanges(changes[first:], c.maxPayload())
		var reply msg.InstancesReply
		if reply, err = c.askInstances(ctx, msg.InstancesRequest{Key: rand.Text(), Changes: part}); err != nil {
			why := msg.Errorf(msg.CodeUnavailable, "%v", err)
			if refusal, ok := errors.AsType[*msg.Error](err); ok && refusal.Code != msg.CodeNotReady {
				why = refusal
			}
			batch.Merge(&ack, &msg.UpdateReply{Error: why}, first, len(changes)-first)
			return ack, err
		}
		c.root.forgetRemoved(part)
		batch.Merge(&ack, &msg.UpdateReply{Tick: reply.Tick, Refused: reply.Refused}, first, len(part))
		first += len(part)
	}
	return ack, nil
}

func (c *Client) forgetRemoved(changes []msg.InstanceChange) {
	c.handles.mu.Lock()
	defer c.handles.mu.Unlock()
	for _, change := range changes {
		if !change.Remove || batch.CheckInstanceChange(change) != nil {
			continue
		}
		if handle := c.handles.find(c, change.ID); handle != nil {
			handle.forgetInstance()
		}
	}
}

// Instances lists the world's instances whose ids start with prefix, in order of id.
func (c *Client) Instances(ctx context.Context, prefix string) ([]msg.Instance, error) {
	ctx, cancel := c.callContext(ctx)
	defer cancel()
	all := []msg.Instance{}
	for page := (msg.InstancesRequest{List: true, Prefix: prefix}); ; page.After = all[len(all)-1].ID {
		reply, err := c.askInstances(ctx, page)
		if err != nil {
			return nil, err
		}
		if all = append(all, reply.Instances...); !reply.More || len(reply.Instances) == 0 {
			slices.SortFunc(all, func(a, b msg.Instance) int { return cmp.Compare(a.ID, b.ID) })
			return all, nil
		}
	}
}

func (c *Client) askInstances(ctx context.Context, message msg.InstancesRequest) (reply msg.InstancesReply, err error) {
	var decodeErr error
	err = c.roundTrip(ctx, &request{
		service: "coordinator", subjects: []string{msg.Subjects(c.options.World).Instances()}, absentTimeout: c.options.AbsentTimeout,
		resendAfter: minAckWait + time.Duration(len(message.Changes))*time.Millisecond, growth: hedgeGrowth,
		message: func(left time.Duration) any {
			message.V, message.TimeoutMS = msg.Version, max(1, (left*9/10).Milliseconds())
			return &message
		},
		read: func(data []byte) *msg.Error {
			reply = msg.InstancesReply{}
			decodeErr = msg.Decode(data, &reply)
			return passing(reply.Error)
		},
	})
	if err = cmp.Or(err, decodeErr); err == nil && reply.Error != nil {
		err = reply.Error
	}
	return reply, err
}

// noteRefusal learns from any reply that the client's instance is gone.
func (c *Client) noteRefusal(refusal *msg.Error, during *session) {
	if refusal != nil && refusal.Code == msg.CodeNoInstance && c.currentSession() == during {
		c.forgetInstance()
	}
}

func (c *Client) errRemoved() error {
	return msg.Errorf(msg.CodeNoInstance, "instance %q has been removed, with all that this client had in it", c.options.Instance)
}

func (c *Client) forgetInstance() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropInstance()
}

// dropInstance drops the client's session and all that it owns, so that none of it is restored into
// another instance of the same id. It is called with the lock held.
func (c *Client) dropInstance() {
	if s := c.session; s != nil {
		s.instance.end()
	}
	c.session, c.tick, c.lineage = nil, 0, ""
	c.owned, c.ground, c.movers = ownedAgents{}, ownedGround{}, moverTracker{}
}
