package queryserver

import (
	"context"
	"testing"
)

func TestAnInstanceThatFloodsAServiceLeavesRoomForTheRest(t *testing.T) {
	member, _ := newMember(t)
	srv := New(member)
	flooding, quiet := srv.NewShare(), srv.NewShare()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for flooding.Go(100, func() { flooding.compute(ctx, func() { <-ctx.Done() }) }) {
	}
	for _, share := range []*Share{quiet, srv.Share()} {
		answered := make(chan struct{})
		if !share.Go(100, func() { share.compute(ctx, func() { close(answered) }) }) {
			t.Fatal("another is refused too")
		}
		<-answered
	}
}
