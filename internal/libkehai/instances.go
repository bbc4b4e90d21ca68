package libkehai

import (
	"context"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// drainLimit is how long closing a world waits for the changes that were made before.
const drainLimit = 3 * time.Second

// A family is the world that was opened or connected to, and the instances that were reached from it.
// Handles of one instance are counted, so that a C++ temporary does not close another's session.
type family struct {
	root  *world
	clock *manualClock // nil on the real one

	membership sync.Mutex
	members    map[string]*world // by id, until they are closed
}

// newFamily returns the root of one.
func newFamily(id string) *world {
	f := &family{members: map[string]*world{}}
	f.root = f.add(context.Background(), id)
	return f.root
}

func (f *family) add(life context.Context, id string) *world {
	w := &world{family: f, id: id, handles: 1, closed: make(chan struct{})}
	w.life, w.end = context.WithCancel(life)
	w.lastWithKey, f.members[id] = map[any]chan struct{}{}, w
	return w
}

// instance returns an instance's world with one more handle, or else one that must first finish closing.
func (f *family) instance(id string) (w, closing *world, err error) {
	f.membership.Lock()
	defer f.membership.Unlock()
	root, known := f.root, f.members[id]
	switch {
	case root.handles == 0:
		return nil, nil, errClosed
	case id == "":
		return nil, nil, invalid("an instance's id cannot be empty")
	case known != nil && known.handles == 0:
		return nil, known, nil
	case known != nil:
		known.handles++
		return known, nil, nil
	}
	w = f.add(root.life, id)
	w.ordered, w.blocking, w.timeout = root.ordered, root.blocking, root.timeout
	if root.client != nil {
		w.client, err = root.client.Instance(id)
		w.API = w.client
	} else {
		w.engine, err = root.engine.Instance(id)
		w.API = w.engine
	}
	if err != nil {
		w.end()
		delete(f.members, id)
	}
	return w, nil, err
}

func startInstance(from *world, c *call, ids []string) job {
	w, closing, err := from.instance(first(ids))
	if closing == nil {
		return opWorldInstance.job(c, atOnce, func(context.Context) ([]uint64, error) { return c.adopt(w, err) })
	}
	return opWorldInstance.job(c, asWait, func(context.Context) ([]uint64, error) {
		for closing != nil {
			<-closing.closed
			w, closing, err = from.instance(first(ids))
		}
		return c.adopt(w, err)
	})
}

func (f *family) noteRestore(r msg.Restore) {
	f.membership.Lock()
	defer f.membership.Unlock()
	if w := f.members[r.Instance]; w != nil {
		w.restores.add(r)
	}
}

// close gives up one handle. The last closes the world, and the root's closes the whole family.
func (w *world) close() error {
	ending := w.release()
	if ending == nil {
		return nil
	}
	defer func() {
		w.membership.Lock()
		defer w.membership.Unlock()
		delete(w.members, w.id)
		close(w.closed)
	}()
	defer time.AfterFunc(drainLimit, w.end).Stop()
	for _, member := range ending {
		member.drain()
	}
	return w.Close()
}

// release returns the worlds that end with a handle, its own last.
func (w *world) release() (ending []*world) {
	w.membership.Lock()
	defer w.membership.Unlock()
	if w.handles--; w.handles > 0 {
		return nil
	}
	if w == w.root {
		for _, member := range w.members {
			if member != w {
				ending = append(ending, member)
			}
		}
	}
	return append(ending, w)
}
