package client

import (
	"context"
	"runtime/debug"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Nobody can recover a panic on one of the client's own goroutines, and it would end the process, which may be
// a game server in another language. So each runs under guard, and whatever might panic
// under a lock has its unlock deferred.

// guard returns f's error. If f panics, it stops the client: that call and all later ones fail with the stack.
// What the client owns then leaves at Close, or else after the owner timeout.
func (c *Client) guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = msg.Errorf(msg.CodeUnavailable, "the client has stopped, because of a bug in it; close it and connect again: %v\n%s", cause, debug.Stack())
			c.end(err)
		}
	}()
	return f()
}

// guarded returns f under guard.
func (c *Client) guarded(f func()) func() {
	return func() {
		_ = c.guard(func() error { // the error is the client's from now on
			f()
			return nil
		})
	}
}

// whyEnded returns the error of a call on a client that has been closed or has stopped.
func (c *Client) whyEnded() error { return context.Cause(c.life) }

// locked calls f with the client's mutex held.
func (c *Client) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}
