package client

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/protocol/watching"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A pathfinder holds a request for events for up to half a second. It is sent again after
	// eventsResend, and after eventsTimeout the watches move to another.
	eventsResend  = 750 * time.Millisecond
	eventsTimeout = 3 * time.Second
	// shopEvery is how often stale watches look for a pathfinder that has a fresher tick.
	shopEvery = 500 * time.Millisecond
)

// A watchFeed keeps a copy of a client's watches on one pathfinder, and asks it for events, one
// request at a time. Whatever goes wrong, the cure is a new copy made of the ledger.
type watchFeed struct {
	*Client
	host, group string // empty while there is no copy
	seq         uint64
	lineage     string
	shopped     time.Time
	events      []msg.Event
}

func (f *watchFeed) run() {
	w := &f.watches
	for backoff := time.Duration(0); f.hasWork(); {
		err := f.exchange()
		if err == nil {
			continue
		}
		w.mu.Lock()
		if w.trouble == nil {
			backoff = 0
		}
		w.trouble, f.host = err, ""
		w.ledger.Restart()
		w.mu.Unlock()
		if errors.Is(err, msg.CodeNoInstance) {
			continue
		}
		sleep.For(f.life, backoff)
		backoff = min(max(2*backoff, firstBackoff), lastBackoff)
	}
}

// hasWork reports whether there is anything to ask. If not, the feed must end.
func (f *watchFeed) hasWork() bool {
	w := &f.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fed = f.life.Err() == nil && !errors.Is(w.trouble, msg.CodeNoInstance) && (w.ledger.Len() > 0 || w.ledger.Changed()); !w.fed {
		w.announce()
	}
	return w.fed
}

// exchange sends the pathfinder one request, and takes in its reply.
func (f *watchFeed) exchange() error {
	if f.host == "" {
		offer, err := f.findHost()
		if err != nil {
			return err
		}
		f.moveTo(offer.Host)
	}
	changes, added := f.nextRequest()
	reply, err := f.askEvents(f.subjects.Events(f.host), &changes, eventsResend)
	if err != nil || changes.More {
		return err
	}
	if f.events, err = watching.AppendEvents(f.events[:0], reply); err != nil {
		return err
	}
	stale, staleAge := f.apply(reply, added)

	// A pass that is under way is left to finish: another pathfinder would only begin it again.
	if stale && (reply.Current || reply.Tick == 0) && time.Since(f.shopped) > shopEvery {
		f.shopped = time.Now()
		if offer, err := f.findHost(); err == nil && offer.Host != f.host && ageOf(offer) < staleAge/2 {
			f.moveTo(offer.Host)
		}
	}
	return nil
}

// nextRequest returns what to ask next, and how many calls of Watch it takes in.
func (f *watchFeed) nextRequest() (request msg.EventsRequest, added uint64) {
	w := &f.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	f.seq++
	request = w.ledger.Changes(f.maxPayload() / 2)
	request.Group, request.Seq, request.Lineage = f.group, f.seq, f.lineage
	switch {
	case w.looked == w.added || w.floor.Lineage == "":
	case f.lineage == "":
		request.MinTick, request.Lineage = w.floor.Tick, w.floor.Lineage
	case f.lineage == w.floor.Lineage:
		request.MinTick = max(request.MinTick, w.floor.Tick)
	}
	return request, w.added
}

// apply takes in a reply and its events, and reports whether the watches are stale, and from what age they are.
func (f *watchFeed) apply(reply *msg.EventsReply, added uint64) (stale bool, staleAge time.Duration) {
	w := &f.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.trouble = nil; reply.Tick != 0 {
		f.lineage = reply.Lineage
		w.ledger.Apply(reply.Tick, f.events)
	}
	if reply.Current && reply.TickRate > 0 {
		w.tick, w.madeAt, w.looked = reply.Tick, time.Now().Add(-ageOf(reply)), added
		w.period = time.Duration(float64(time.Second) / reply.TickRate)
	}
	w.announce()
	return w.stale(f.options.MaxAge), w.staleAge(f.options.MaxAge)
}

func ageOf(reply *msg.EventsReply) time.Duration {
	return time.Duration(reply.AgeMS * float64(time.Millisecond))
}

func (f *watchFeed) findHost() (*msg.EventsReply, error) {
	offer, err := f.askEvents(f.subjects.Query(msg.QueryEvents), &msg.EventsRequest{V: msg.Version}, minHedgeDelay)
	if err == nil && !msg.ValidName(offer.Host) {
		err = msg.Errorf(msg.CodeInvalid, "a pathfinder gave its name as %.80q", offer.Host)
	}
	return offer, err
}

// moveTo starts a new copy. The old one costs no time once it is not asked, and is soon forgotten.
func (f *watchFeed) moveTo(host string) {
	f.host, f.group, f.seq = host, rand.Text(), 0
	f.watches.mu.Lock()
	defer f.watches.mu.Unlock()
	f.watches.ledger.Restart()
}

func (f *watchFeed) askEvents(subject string, message *msg.EventsRequest, resendAfter time.Duration) (*msg.EventsReply, error) {
	ctx, cancel := context.WithTimeout(f.life, eventsTimeout)
	defer cancel()
	var reply msg.EventsReply
	var decodeErr error
	err := f.roundTrip(ctx, &request{
		service: "pathfinder", subjects: []string{subject}, absentTimeout: time.Nanosecond, resendAfter: resendAfter, growth: hedgeGrowth,
		message: func(time.Duration) any { return message },
		read: func(data []byte) *msg.Error {
			decodeErr = msg.Decode(data, &reply)
			return nil
		},
	})
	switch {
	case err != nil:
		return nil, err
	case decodeErr != nil:
		return nil, decodeErr
	case reply.Error != nil:
		return nil, reply.Error
	}
	return &reply, nil
}
