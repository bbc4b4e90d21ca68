package client_test

import (
	"errors"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestAPanicStopsTheClientAndNotTheProcess(t *testing.T) {
	t.Parallel()
	for name, plant := range client.Bugs {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, 0)
			leader, c := s.coordinator(nil), s.connect(client.Options{})
			accepted(t)(c.Upsert(t.Context(), soldiers(1, 1)))
			plant(c)
			var failure error
			testenv.Eventually(t, func() error {
				if _, failure = c.Upsert(t.Context(), soldiers(1, 1)); failure == nil {
					return errors.New("the client goes on")
				}
				return nil
			})
			_, later := c.PollEvents(t.Context())
			for _, err := range []error{failure, later} {
				testenv.ErrorHas(t, err, "because of a bug", "pkg/client/")
				testenv.Equal(t, errors.Is(err, msg.CodeUnavailable), true)
			}
			testenv.Check(t, c.Close())
			testenv.Equal(t, len(leader.got(msg.OpBye)), 1)
		})
	}
}
