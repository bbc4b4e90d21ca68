package coordinator

import (
	"context"
	"strconv"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// findPaths answers a core.AskPaths. It encodes and decodes off the core's goroutine.
func (o *outlet) findPaths(from msg.Subjects, ask core.AskPaths) core.PathsAnswered {
	answers, err := o.requestPaths(membership.Subjects(from), ask)
	if err != nil && o.ctx.Err() == nil {
		o.counts.pathFailures.Inc()
	}
	return core.PathsAnswered{Job: ask.Job, Answers: answers, Err: err}
}

func (o *outlet) requestPaths(subjects membership.Subjects, ask core.AskPaths) ([]msg.PathAnswer, error) {
	request := msg.Request[msg.PathQuery]{V: msg.Version, TimeoutMS: core.PathTimeout.Milliseconds() * 9 / 10, Queries: ask.Queries}
	data, err := msg.Encode(&request)
	for err == nil && int64(len(data)) > o.member.NATS.MaxPayload() && len(request.Queries) > 1 {
		request.Queries = request.Queries[:len(request.Queries)/2] // the world asks for the rest again
		data, err = msg.Encode(&request)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(o.ctx, core.PathTimeout)
	defer cancel()
	reply := subjects.Paths(o.member.ID) + "." + strconv.FormatUint(ask.Job, 36)
	if data, err = o.member.NATS.Request(ctx, subjects.Paths(ask.Pathfinder), reply, data); err != nil {
		return nil, err
	}
	var response msg.Response[msg.PathAnswer]
	if err := msg.Decode(data, &response); err != nil {
		return nil, err
	}
	if response.Error != nil {
		return nil, response.Error
	}
	return response.Answers, nil
}
