package conformance

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var subjects = msg.Subjects(worldName)

func (c *cluster) inject(s *step) error {
	switch s.Fault {
	case "start_node":
		return c.startNode()
	case "kill_node":
		c.nodes[0].Kill()
		c.nodes = c.nodes[1:]
	case "erase_redis":
		conn := redis.NewClient(&redis.Options{Addr: c.redis.Addr()})
		defer conn.Close()
		return conn.FlushAll(c.t.Context()).Err()
	case "partition":
		return c.partition()
	case "end_session":
		return c.endSession()
	case "flood":
		c.flood()
	case refuse, hold, loseRequest, loseReply:
		c.proxy.add(rule{fault: s.Fault, of: s.Of, code: s.Code, times: max(s.Times, 1)})
	default:
		return errors.New("there is no such fault")
	}
	return nil
}

// partition keeps the driver from NATS until the leader has ended its sessions.
func (c *cluster) partition() error {
	world, err := client.New(c.t.Context(), c.conn, client.Options{World: worldName})
	if err != nil {
		return err
	}
	defer world.Close()
	c.proxy.setCut(true)
	defer c.proxy.setCut(false)
	testenv.Eventually(c.t, func() error {
		status, err := world.Status(c.t.Context())
		if err == nil && status.Owners > 0 {
			err = fmt.Errorf("the world has %d owners", status.Owners)
		}
		return err
	})
	return nil
}

// endSession says goodbye in the name of the client that last sent rows in a session.
func (c *cluster) endSession() error {
	subject, update := c.proxy.goodbye()
	bye, err := msg.Encode(update)
	if err == nil {
		_, err = c.conn.Request(subject, bye, patience)
	}
	return err
}

// flood fills the pathfinder's queue, which holds 8 MiB, until the case ends. Its requests wait for a tick that never comes.
func (c *cluster) flood() {
	const requests, requestBytes = 8, 1 << 20
	encode := func(minTick msg.Tick, padding int) []byte {
		return testenv.Must(msg.Encode(struct {
			V       int                `msgpack:"v"`
			Queries []msg.NearestQuery `msgpack:"queries"`
			Padding []byte             `msgpack:"padding"`
		}{msg.Version, []msg.NearestQuery{{Fresh: msg.Fresh{MinTick: minTick}}}, make([]byte, padding)}))(c.t)
	}
	const never = 1 << 50
	filler := encode(never, 2*requestBytes-len(encode(never, requestBytes)))
	ctx := c.t.Context()
	var senders sync.WaitGroup
	for range requests {
		senders.Go(func() {
			for sleep.For(ctx, time.Millisecond) {
				_, _ = c.conn.RequestWithContext(ctx, subjects.Query(msg.QueryNearest), filler) // whatever comes of it, it is sent again
			}
		})
	}
	c.t.Cleanup(senders.Wait)
	testenv.Eventually(c.t, func() error {
		var response msg.Response[msg.NearestAnswer]
		m, err := c.conn.Request(subjects.Query(msg.QueryNearest), encode(0, 0), patience)
		if err == nil {
			err = msg.Decode(m.Data, &response)
		}
		if err == nil && (response.Error == nil || response.Error.Code != msg.CodeOverloaded) {
			err = errors.New("the pathfinder is not overloaded")
		}
		return err
	})
}
