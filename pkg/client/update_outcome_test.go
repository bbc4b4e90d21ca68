package client_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestAnUnfinishedChangeSaysWhatMayHaveComeOfIt(t *testing.T) {
	t.Parallel()
	held := &msg.Error{Code: msg.CodeUnavailable, Message: "it is held", Held: true}
	full, gone := msg.Errorf(msg.CodeOverloaded, "it is full"), msg.Errorf(msg.CodeUnavailable, "the leader stepped down")
	const doubt = "may yet be"
	for name, c := range map[string]struct {
		replies []*msg.Error // to each copy, and the last to all the rest; nil is silence
		timeout time.Duration
		want    string
	}{
		"held":                  {[]*msg.Error{held}, 1500 * time.Millisecond, held.Message},
		"held, then overloaded": {[]*msg.Error{held, full}, 1500 * time.Millisecond, held.Message},
		"held, then dropped":    {[]*msg.Error{held, gone}, 1500 * time.Millisecond, doubt},
		"held, then silence":    {[]*msg.Error{held, nil}, 3 * time.Second, doubt},
		"silence":               {[]*msg.Error{nil}, 500 * time.Millisecond, doubt},
		"dropped":               {[]*msg.Error{gone, full}, 500 * time.Millisecond, doubt},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, copies := newStage(t, 0), 0
			s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
				if u.Op == msg.OpPing {
					return true
				}
				if !u.TellHeld {
					t.Error("the update does not ask to be told")
				}
				reply.Error = c.replies[min(copies, len(c.replies)-1)]
				copies++
				return reply.Error != nil
			})
			world := s.connect(client.Options{})
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			ack, err := world.SetGates(ctx, []msg.GateChange{{Name: "door", Shut: true}})
			if !errors.Is(err, msg.CodeUnavailable) || !errors.Is(err, context.DeadlineExceeded) ||
				errors.Is(err, msg.ErrHeld) != (c.want != doubt) || !strings.Contains(ack.Errors[0].Message, c.want) {
				t.Errorf("got %+v, %v", ack, err)
			}
		})
	}
}

func TestAChangeThatWasNeverSentIsNotInDoubt(t *testing.T) {
	t.Parallel()
	world := newStage(t, 0).connect(client.Options{AbsentTimeout: time.Millisecond})
	if _, err := world.Put(t.Context(), soldiers(1, 1)); !errors.Is(err, msg.CodeUnavailable) || strings.Contains(err.Error(), "may yet be") {
		t.Errorf("got %v", err)
	}
}
