package natsconn

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
)

// keptRefusals bounds the memory of them.
const keptRefusals = 64

// refusals are the latest permission violations. NATS tells the connection of
// one, and leaves the request or the subscription itself in silence.
type refusals struct {
	latest []error // oldest first
	count  int     // ever
}

// names reports whether a violation is of that action on that subject.
func names(violation error, action, subject string) bool {
	return strings.Contains(violation.Error(), action+" to "+strconv.Quote(subject))
}

// note takes any error of the connection, any number of times.
func (c *Conn) note(err error) {
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.refusals
	if slices.Contains(r.latest, err) {
		return
	}
	r.latest, r.count = append(r.latest[max(0, len(r.latest)+1-keptRefusals):], err), r.count+1
	for s := range c.subs {
		if names(err, "Subscription", s.subject) {
			s.refuse(err)
		}
	}
}

// poll notes an error that the handler has yet to be called with. On a borrowed
// connection, whose handler is its owner's, it is the only way to learn of one.
func (c *Conn) poll() { c.note(c.LastError()) }

// Mark returns a place in the order of refusals, for PublishRefusal.
func (c *Conn) Mark() int {
	c.poll()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refusals.count
}

// PublishRefusal returns the server's error if it has refused a message on the subject since mark.
func (c *Conn) PublishRefusal(subject string, mark int) error {
	c.poll()
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.refusals
	for _, err := range r.latest[max(0, len(r.latest)-(r.count-mark)):] {
		if names(err, "Publish", subject) {
			return err
		}
	}
	return nil
}

// SubscriptionRefusal returns the Refusal of any subscription that has one.
func (c *Conn) SubscriptionRefusal() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for s := range c.subs {
		if s.refusal != nil {
			return s.refusal
		}
	}
	return nil
}
