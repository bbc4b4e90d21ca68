package libkehai

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"unsafe"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A call is one operation, from its start until it is freed.
type call struct {
	id   uint64
	done chan struct{}
	once sync.Once // ends it

	// These are set by Start, before the caller has the id.
	kind   int32 // of the result's items
	cancel context.CancelFunc
	lasts  bool // it goes on when it is freed

	// These are set before done is closed.
	items   unsafe.Pointer
	count   int
	failure *cError
	memory  arena

	// The table's lock guards these.
	made    uint64 // a handle in the result that the caller has not taken
	settled bool
	unread  *list.Element
	queue   *queue
}

func (c *call) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// end gives the call its outcome, unless it has one. write, if not nil, fills in the items.
func (c *call) end(err error, write func()) {
	c.once.Do(func() {
		defer handles.settle(c)
		defer func() {
			if cause := recover(); cause != nil {
				c.items, c.count, c.failure = nil, 0, c.memory.failure(panicked(cause))
			}
		}()
		if write != nil {
			write()
		}
		if err != nil {
			c.failure = c.memory.failure(err)
		}
	})
}

func (c *call) fail(err error) { c.end(err, nil) }

// recover, when deferred, makes a panic the call's error.
func (c *call) recover() {
	if cause := recover(); cause != nil {
		c.fail(panicked(cause))
	}
}

func panicked(cause any) error {
	switch cause := cause.(type) {
	case refusal:
		return cause.error
	case interface{ Addr() uintptr }:
		return invalid("a pointer in the call's input leads to %#x, which cannot be read", cause.Addr())
	}
	return &msg.Error{Code: "internal", Message: fmt.Sprintf("libkehai has a bug, or the call's input has a bad pointer: %v\n%s", cause, debug.Stack())}
}

// failure lays an error out as a kehai_error. One that has no code is about a file that the caller named.
func (a *arena) failure(err error) *cError {
	e := &msg.Error{Code: msg.CodeInvalid, Message: err.Error()}
	var refused *msg.Error
	switch {
	case errors.As(err, &refused):
		e.Code, e.Held = refused.Code, refused.Held
	case errors.As(err, &e.Code):
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		e.Code, e.Message = msg.CodeUnavailable, "the call ended early: "+e.Message
	}
	return writePointer(a, e, writeError)
}
