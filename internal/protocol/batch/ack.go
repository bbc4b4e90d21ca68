package batch

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Merge adds to ack the reply to an Update that held the given number of rows,
// from firstRow of the batch on. If the reply refuses the whole Update, each of
// those rows is refused. Merge the parts in order, and ack's rows are in order.
func Merge(ack *msg.Ack, reply *msg.UpdateReply, firstRow, rows int) {
	before := len(ack.Errors)
	if reply.Error != nil {
		for row := range rows {
			ack.Errors = append(ack.Errors, msg.RowError{Row: firstRow + row, Code: reply.Error.Code, Message: reply.Error.Message})
		}
	} else {
		ack.Tick = max(ack.Tick, reply.Tick)
		ack.Errors = appendRows(ack.Errors, reply.Refused, firstRow, rows)
		ack.Warnings = appendRows(ack.Warnings, reply.Warnings, firstRow, rows)
		for ids := reply.Inside; len(ids) >= 8; ids = ids[8:] {
			ack.Inside = append(ack.Inside, msg.AgentID(binary.LittleEndian.Uint64(ids)))
		}
		slices.Sort(ack.Inside)
		ack.Inside = slices.Compact(ack.Inside)
	}
	refused := len(ack.Errors) - before
	ack.Refused += refused
	ack.Accepted += rows - refused
}

// appendRows appends the groups' rows in order, each once.
func appendRows(dst []msg.RowError, groups []msg.RowGroup, firstRow, rows int) []msg.RowError {
	base := len(dst)
	for _, group := range groups {
		for _, row := range Rows(group, rows) {
			dst = append(dst, msg.RowError{Row: firstRow + row, Code: group.Code, Message: group.Message})
		}
	}
	slices.SortStableFunc(dst[base:], func(a, b msg.RowError) int { return cmp.Compare(a.Row, b.Row) })
	distinct := slices.CompactFunc(dst[base:], func(a, b msg.RowError) bool { return a.Row == b.Row })
	return dst[:base+len(distinct)]
}

// Reword gives the true cause to those errors of a batch's ack that are about
// something the columns could not carry.
func Reword(ack *msg.Ack, agents []msg.Agent) {
	for i := range ack.Errors {
		rewordTTL(&ack.Errors[i], agents[ack.Errors[i].Row].TTL)
	}
}

func rewordTTL(e *msg.RowError, ttl time.Duration) {
	if badTTL(ttl) {
		e.Code, e.Message = msg.CodeInvalid, fmt.Sprintf("the time to live %v is not from 0 to %d days", ttl, int(MaxTTL.Hours()/24))
	}
}

// NeedsRewording reports whether Reword has anything to say of an agent.
func NeedsRewording(a msg.Agent) bool { return badTTL(a.TTL) }
