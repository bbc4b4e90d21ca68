package libkehai

import (
	"container/list"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A game may drop a call that it does not care about, and in C# nothing then frees it. So past
// these limits the oldest result that nobody has read is freed.
const (
	maxUnread      = 1 << 17
	maxUnreadBytes = 1 << 30
)

var errClosed = msg.Errorf(msg.CodeUnavailable, "the handle is closed")

// An object is what a handle other than a call stands for.
type object interface{ close() error }

// A table has all that C holds a number for. Numbers are never used twice, so a stale one is always
// seen. Those of calls are odd and those of objects even.
type table struct {
	mu          sync.Mutex
	last        uint64
	calls       map[uint64]*call
	objects     map[uint64]object
	unread      list.List // of calls that have ended, oldest first
	unreadBytes int
}

var handles = table{calls: map[uint64]*call{}, objects: map[uint64]object{}}

func (t *table) newCall() *call {
	c := &call{done: make(chan struct{}), cancel: func() {}}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last += 2
	c.id = t.last + 1
	t.calls[c.id] = c
	return c
}

func (t *table) call(id uint64) *call {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.calls[id]
}

// add gives a handle to the object that c has made. It is closed with c, unless the caller takes it.
func (t *table) add(c *call, o object) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last += 2
	c.made, t.objects[t.last] = t.last, o
	return c.made
}

// find returns the object of a handle, if it is a T.
func find[T any](id uint64) (T, error) {
	handles.mu.Lock()
	defer handles.mu.Unlock()
	o, open := handles.objects[id]
	typed, ok := o.(T)
	switch {
	case ok:
		return typed, nil
	case open || id%2 == 1 && id <= handles.last+1:
		return typed, invalid("handle %d is of another type than the call takes", id)
	case id == 0 || id > handles.last:
		return typed, invalid("%d is not a handle; check the error of the call that was to make it", id)
	}
	return typed, errClosed
}

// remove takes an object out, and returns it unless that had been done.
func (t *table) remove(id uint64) object {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.objects[id]
	delete(t.objects, id)
	return o
}

// settle announces that a call has ended.
func (t *table) settle(c *call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.settled = true
	close(c.done)
	if c.queue != nil {
		c.queue.push(c.id)
	}
	if t.calls[c.id] == nil {
		t.drop(c)
		return
	}
	c.unread = t.unread.PushBack(c)
	t.unreadBytes += c.memory.size
	for t.unread.Len() > maxUnread || t.unreadBytes > maxUnreadBytes && t.unread.Len() > 1 {
		t.drop(t.unread.Front().Value.(*call))
	}
}

// markRead keeps a call's result until it is freed. It reports false if it is gone already.
func (t *table) markRead(c *call, take bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unlist(c); take {
		c.made = 0
	}
	return t.calls[c.id] != nil
}

func (t *table) free(id uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch c := t.calls[id]; {
	case c == nil:
	case c.settled:
		t.drop(c)
	default:
		if delete(t.calls, id); !c.lasts {
			c.cancel()
		}
	}
}

// drop releases all that an ended call holds. The lock must be held, as for unlist.
func (t *table) drop(c *call) {
	delete(t.calls, c.id)
	t.unlist(c)
	c.memory.release()
	if o := t.objects[c.made]; o != nil {
		delete(t.objects, c.made)
		go func() {
			defer c.recover()
			_ = o.close() // nobody is left to tell
		}()
	}
}

func (t *table) unlist(c *call) {
	if c.unread != nil {
		t.unread.Remove(c.unread)
		c.unread, t.unreadBytes = nil, t.unreadBytes-c.memory.size
	}
}
