package libkehai

import "context"

// A queue collects calls as they end, so that one thread can wait for any number of them.
// The table's lock guards it.
type queue struct {
	scheduler
	ended []uint64
	news  chan struct{} // holds a token while ended may have any
}

func (q *queue) calls() *scheduler { return &q.scheduler }

func (q *queue) close() error {
	q.drain()
	return nil
}

func (q *queue) push(id uint64) {
	q.ended = append(q.ended, id)
	select {
	case q.news <- struct{}{}:
	default:
	}
}

func (q *queue) add(id uint64) (none nothing) {
	handles.mu.Lock()
	defer handles.mu.Unlock()
	if c := handles.calls[id]; c != nil && !c.settled && c.queue == nil {
		c.queue = q
	} else {
		q.push(id)
	}
	return none
}

func (q *queue) wait(ctx context.Context) (ended []uint64, _ error) {
	for len(ended) == 0 {
		select {
		case <-q.news:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		handles.mu.Lock()
		ended, q.ended = q.ended, nil
		handles.mu.Unlock()
	}
	return ended, nil
}

func bindQueues() {
	bindOpener(opOpenQueue, func(context.Context, nothing) (object, error) {
		q := &queue{news: make(chan struct{}, 1)}
		q.life, q.end = context.WithCancel(context.Background())
		return q, nil
	})
	bind(opQueueAdd, atOnce, each((*queue).add))
	bindList(opQueueWait, asWait, withoutInput((*queue).wait))
}
