package viewer

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

const (
	maxMessageBytes = 32 << 10 // from a page; a longer one ends its connection
	// messagePeriod is the least time between reading two. More wait in the socket.
	messagePeriod = time.Millisecond
	// framePeriod is the least time between frames. idlePeriod is the most, for a
	// page that has drawn the last: it keeps the strip going while ticks stand still.
	framePeriod = 30 * time.Millisecond
	idlePeriod  = 500 * time.Millisecond
	// A page rests for restFactor times as long as its frame took to make, but
	// no longer than maxRest.
	restFactor = 3
	maxRest    = 5 * time.Second
	// A page that takes longer than peerTimeout to read a frame or answer a ping is dropped.
	peerTimeout = time.Minute
	pingEvery   = 20 * time.Second
)

// A message is what a page sends.
type message struct {
	Subscription *subscription `json:"subscription"` // replaces the last
	Drawn        bool          `json:"drawn"`        // the page is ready for another frame
}

// A session is one page's connection.
type session struct {
	viewer *Viewer
	source *source
	conn   *websocket.Conn
	drawn  chan struct{} // holds the leave to send one frame

	mu           sync.Mutex
	subscription *subscription // the newest
	wake         func()        // ends the wait for a tick
}

// runSession serves a page until it leaves or ctx ends.
func runSession(ctx context.Context, v *Viewer, src *source, conn *websocket.Conn) {
	conn.SetReadLimit(maxMessageBytes)
	s := &session{viewer: v, source: src, conn: conn, drawn: make(chan struct{}, 1), subscription: &subscription{}, wake: func() {}}
	ctx, cancel := context.WithCancel(ctx)
	var loops sync.WaitGroup
	for _, loop := range []func(context.Context){s.listen, s.send, s.ping} {
		loops.Go(func() {
			defer cancel()
			loop(ctx)
		})
	}
	loops.Wait()
	cancel()
}

func (s *session) listen(ctx context.Context) {
	for sleep.For(ctx, messagePeriod) {
		_, data, err := s.conn.Read(ctx)
		if err != nil {
			return
		}
		var m message
		if err := json.Unmarshal(data, &m); err != nil {
			_ = s.conn.Close(websocket.StatusInvalidFramePayloadData, "The server did not understand the page. Reload it.")
			return
		}
		if m.Subscription != nil {
			s.mu.Lock()
			s.subscription = m.Subscription
			s.wake()
			s.mu.Unlock()
		}
		if m.Drawn {
			select {
			case s.drawn <- struct{}{}:
			default:
			}
		}
	}
}

// ping notices a peer that has gone without a word. A hidden tab draws nothing,
// but does answer pings.
func (s *session) ping(ctx context.Context) {
	for sleep.For(ctx, pingEvery) {
		patience, cancel := context.WithTimeout(ctx, peerTimeout)
		err := s.conn.Ping(patience)
		cancel()
		if err != nil {
			return
		}
	}
}

func (s *session) send(ctx context.Context) {
	maker := frameMaker{viewer: s.viewer, source: s.source}
	for {
		select {
		case <-s.drawn:
		case <-ctx.Done():
			return
		}
		snap, q := s.awaitChange(ctx, maker.snapshot, maker.subscription)
		select {
		case s.viewer.working <- struct{}{}:
		case <-ctx.Done():
			return
		}
		data, err := maker.make(ctx, snap, q)
		<-s.viewer.working
		if err != nil {
			_ = s.conn.Close(websocket.StatusInternalError, "The server could not make a frame.")
			return
		}
		if s.write(ctx, data) != nil || !sleep.For(ctx, maker.rest) {
			return
		}
	}
}

func restAfter(work time.Duration) time.Duration {
	return max(framePeriod, min(restFactor*work, maxRest))
}

// awaitChange returns the tick and the subscription for the next frame, as soon as either
// differs from the last frame's, or after idlePeriod. The tick is nil if there is none yet.
func (s *session) awaitChange(ctx context.Context, shown *snapshot.Snapshot, answered *subscription) (*snapshot.Snapshot, *subscription) {
	ctx, wake := context.WithTimeout(ctx, idlePeriod)
	defer wake()
	s.mu.Lock()
	q := s.subscription
	s.wake = wake
	s.mu.Unlock()

	latest := s.source.Latest
	switch {
	case q != answered:
	case shown == nil:
		latest.Wait(ctx, 0)
	case q.Paused:
		<-ctx.Done()
	case latest.Get() == shown:
		latest.Wait(ctx, shown.Tick+1)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscription.Paused && shown != nil {
		return shown, s.subscription
	}
	return latest.Get(), s.subscription
}

func (s *session) write(ctx context.Context, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageBinary, data)
}
