package watching

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// EventBytes is the size of a packed event: its watch, agent, value and kind.
const EventBytes = 8 + 8 + 8 + 1

var kinds = []msg.EventKind{msg.EventEnter, msg.EventLeave, msg.EventFault, msg.EventClear}

// PackEvents puts events of the reply's tick into it.
func PackEvents(reply *msg.EventsReply, events []msg.Event) {
	data := make([]byte, 0, EventBytes*len(events))
	for i := range events {
		e := &events[i]
		data = binary.LittleEndian.AppendUint64(data, uint64(e.Watch))
		data = binary.LittleEndian.AppendUint64(data, uint64(e.Agent))
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(e.Value))
		data = append(data, byte(slices.Index(kinds, e.Kind)))
		if e.Kind == msg.EventFault {
			reply.Faults = append(reply.Faults, *e.Error)
		}
	}
	reply.Events = data
}

// AppendEvents appends a reply's events, but for those of kinds that it does not know.
func AppendEvents(dst []msg.Event, reply *msg.EventsReply) ([]msg.Event, error) {
	if len(reply.Events)%EventBytes != 0 {
		return dst, msg.Errorf(msg.CodeInvalid, "the reply has %d bytes of events, which take %d each", len(reply.Events), EventBytes)
	}
	faults := reply.Faults
	for row := range slices.Chunk(reply.Events, EventBytes) {
		kind := int(row[EventBytes-1])
		if kind >= len(kinds) {
			continue
		}
		e := msg.Event{
			Kind: kinds[kind], Tick: reply.Tick, Watch: msg.WatchID(binary.LittleEndian.Uint64(row)),
			Agent: msg.AgentID(binary.LittleEndian.Uint64(row[8:])), Value: math.Float64frombits(binary.LittleEndian.Uint64(row[16:])),
		}
		if e.Kind == msg.EventFault {
			if len(faults) == 0 {
				return dst, msg.Errorf(msg.CodeInvalid, "the reply has a fault with no error")
			}
			e.Error, faults = &faults[0], faults[1:]
		}
		dst = append(dst, e)
	}
	return dst, nil
}

func packIDs(ids []msg.AgentID) []byte {
	data := make([]byte, 0, 8*len(ids))
	for _, id := range ids {
		data = binary.LittleEndian.AppendUint64(data, uint64(id))
	}
	return data
}
