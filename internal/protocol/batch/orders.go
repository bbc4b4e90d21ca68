package batch

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// orderRowBytes is a row with every column at its widest.
	orderRowBytes = 8 + 1 + 24 + 8 + 3*4 + 1 + 4
	// pointBytes is a point of a patrol, as msgpack.
	pointBytes = 1 + 3*9
	// tooLong stands in the target column for a patrol that is not sent, and is past the end of any list.
	tooLong = math.MaxUint64
)

// Why a row of orders is refused.
var (
	errOrderKind   = msg.Errorf(msg.CodeInvalid, "the kind of order must be 0 (go), 1 (follow), 2 (patrol), 3 (stop) or 4 (release)")
	errOrderGoal   = msg.Errorf(msg.CodeInvalid, "a goal must be finite and within %g of the origin", msg.MaxCoordinate)
	errOrderNumber = msg.Errorf(msg.CodeInvalid, "within, speed and radius must each be from 0 to %g", msg.MaxCoordinate)
	errOrderSelf   = msg.Errorf(msg.CodeInvalid, "an agent cannot follow itself")
	errOrderPatrol = msg.Errorf(msg.CodeInvalid, "a patrol must be in the list of patrols, and have 2 to %d points", msg.MaxPatrolPoints)
	errOrderRoute  = msg.Errorf(msg.CodeInvalid, "the route index is past the end of its list of names")
)

// PackOrders is Pack for orders. The Update shares no memory with them.
func PackOrders(orders []msg.Order, maxBytes int) (u msg.Update, n int) {
	if maxBytes <= 0 {
		maxBytes = math.MaxInt
	}
	orders = orders[:min(len(orders), msg.MaxUpdateRows, 1+maxBytes/orderRowBytes)]
	u = msg.Update{V: msg.Version, Op: msg.OpOrders, Target: make([]byte, 0, 8*len(orders))}
	var routes nameColumn
	routes.reset(len(orders))
	size, wide := envelopeBytes, false
	for ; n < len(orders); n++ {
		o := &orders[n]
		sendPatrol := o.Kind == msg.OrderPatrol && len(o.Points) <= msg.MaxPatrolPoints
		newPatrol := sendPatrol && (len(u.Patrols) == 0 || !slices.Equal(u.Patrols[len(u.Patrols)-1], o.Points))
		if size += orderRowBytes; newPatrol {
			size += 3 + pointBytes*len(o.Points)
		}
		if !routes.set(n, o.Route) || size+routes.bytes > maxBytes && n > 0 {
			break
		}
		if newPatrol {
			u.Patrols = append(u.Patrols, slices.Clone(o.Points))
		}
		var target uint64
		switch {
		case o.Kind == msg.OrderFollow:
			target = uint64(o.Target)
		case sendPatrol:
			target = uint64(len(u.Patrols) - 1)
		case o.Kind == msg.OrderPatrol:
			target = tooLong
		}
		u.Target = binary.LittleEndian.AppendUint64(u.Target, target)
		wide = wide || o.Kind == msg.OrderGo && !IsNarrow(&o.To)
	}
	u.Routes, u.Route = routes.result(n)
	packOrderColumns(&u, orders[:n], wide)
	return u, n
}

func packOrderColumns(u *msg.Update, orders []msg.Order, wide bool) {
	le := binary.LittleEndian
	room := func(width int) []byte { return make([]byte, 0, width*len(orders)) }
	u.IDs, u.Kind, u.Pos, u.Within, u.Speed, u.Radius, u.Tag = room(8), room(1), room(12), room(4), room(4), room(4), room(4)
	for i := range orders {
		o := &orders[i]
		u.IDs, u.Kind, u.Tag = le.AppendUint64(u.IDs, uint64(o.ID)), append(u.Kind, byte(o.Kind)), le.AppendUint32(u.Tag, o.Tag)
		u.Within = le.AppendUint32(u.Within, math.Float32bits(float32(o.Within)))
		u.Speed = le.AppendUint32(u.Speed, math.Float32bits(float32(o.Speed)))
		u.Radius = le.AppendUint32(u.Radius, math.Float32bits(float32(o.Radius)))
		var to msg.Point
		if o.Kind == msg.OrderGo {
			to = o.To
		}
		for _, x := range to {
			if wide {
				u.Pos = le.AppendUint64(u.Pos, math.Float64bits(x))
			} else {
				u.Pos = le.AppendUint32(u.Pos, math.Float32bits(narrow(x)))
			}
		}
	}
	for _, column := range []*[]byte{&u.Kind, &u.Target, &u.Within, &u.Speed, &u.Radius, &u.Tag} {
		if !slices.ContainsFunc(*column, func(b byte) bool { return b != 0 }) {
			*column = nil
		}
	}
	if !slices.ContainsFunc(orders, func(o msg.Order) bool { return o.Kind == msg.OrderGo }) {
		u.Pos = nil
	}
}

func checkOrders(u *msg.Update) *msg.Error {
	rows := u.Len()
	if len(u.Pos) != 0 && len(u.Pos) != 12*rows && len(u.Pos) != 24*rows {
		return msg.Errorf(msg.CodeInvalid, "pos has %d bytes; %d rows need %d as float32 or %d as float64", len(u.Pos), rows, 12*rows, 24*rows)
	}
	if len(u.Routes) > maxNames {
		return msg.Errorf(msg.CodeLimit, "routes may list at most %d names", maxNames)
	}
	return checkWidths(rows, []columnSize{
		{"kind", len(u.Kind), 1}, {"target", len(u.Target), 8}, {"route", len(u.Route), 1}, {"tag", len(u.Tag), 4},
		{"within", len(u.Within), 4}, {"speed", len(u.Speed), 4}, {"radius", len(u.Radius), 4},
	})
}

// ReadOrder sets o to row i of an update of orders that has passed Check, or says why the row is
// wrong in any world. Goals are not rounded yet, and o.Points is the update's own.
func ReadOrder(u *msg.Update, i int, o *msg.Order) *msg.Error {
	*o = msg.Order{ID: u.ID(i), Within: optionalFloat(u.Within, i), Speed: optionalFloat(u.Speed, i), Radius: optionalFloat(u.Radius, i)}
	if len(u.Kind) > 0 {
		o.Kind = msg.OrderKind(u.Kind[i])
	}
	if len(u.Tag) > 0 {
		o.Tag = binary.LittleEndian.Uint32(u.Tag[4*i:])
	}
	if route := RouteIndex(u, i); route < len(u.Routes) {
		o.Route = u.Routes[route]
	} else if len(u.Route) > 0 {
		return errOrderRoute
	}
	if !(min(o.Within, o.Speed, o.Radius) >= 0 && max(o.Within, o.Speed, o.Radius) <= msg.MaxCoordinate) {
		return errOrderNumber
	}
	return readGoal(u, i, o)
}

func readGoal(u *msg.Update, i int, o *msg.Order) *msg.Error {
	var target uint64
	if len(u.Target) > 0 {
		target = binary.LittleEndian.Uint64(u.Target[8*i:])
	}
	switch o.Kind {
	case msg.OrderGo:
		if len(u.Pos) == 0 {
			return errOrderGoal
		}
		if o.To[0], o.To[1], o.To[2] = Position(u, i); outOfRange(o.To) {
			return errOrderGoal
		}
	case msg.OrderFollow:
		if o.Target = msg.AgentID(target); o.Target == o.ID {
			return errOrderSelf
		}
	case msg.OrderPatrol:
		if target >= uint64(len(u.Patrols)) || len(u.Patrols[target]) < 2 || len(u.Patrols[target]) > msg.MaxPatrolPoints {
			return errOrderPatrol
		}
		if o.Points = u.Patrols[target]; slices.ContainsFunc(o.Points, outOfRange) {
			return errOrderGoal
		}
	case msg.OrderStop, msg.OrderRelease:
	default:
		return errOrderKind
	}
	return nil
}

// RouteIndex returns the index into Routes of row i. With no Routes it is 0, and means no route.
func RouteIndex(u *msg.Update, i int) int {
	if len(u.Route) == 0 {
		return 0
	}
	return int(u.Route[i])
}

func optionalFloat(column []byte, i int) float64 {
	if len(column) == 0 {
		return 0
	}
	return float32At(column[4*i:])
}

func outOfRange(p msg.Point) bool {
	return !(max(math.Abs(p[0]), math.Abs(p[1]), math.Abs(p[2])) <= msg.MaxCoordinate)
}
