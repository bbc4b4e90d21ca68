package batch_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func drawOrder(rng *rand.Rand, id int, far float64) msg.Order {
	point := func() msg.Point { return msg.Point{far + float64(rng.IntN(800))/8, 0, -float64(rng.IntN(800)) / 8} }
	o := msg.Order{ID: msg.AgentID(id), Kind: msg.OrderKind(rng.IntN(5))}
	switch o.Kind {
	case msg.OrderGo:
		o.To = point()
	case msg.OrderFollow:
		o.Target = math.MaxUint64 - msg.AgentID(rng.IntN(9))
	case msg.OrderPatrol:
		for range 2 + rng.IntN(40) {
			o.Points = append(o.Points, point())
		}
	}
	if rng.IntN(4) == 0 {
		o.Within, o.Speed, o.Radius, o.Tag, o.Route = 1.5, 4, 0.25, rng.Uint32(), strings.Repeat("r", rng.IntN(60))
	}
	return o
}

func TestOrdersComeBackAsTheyWerePacked(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		orders, maxBytes := make([]msg.Order, 1+rng.IntN(300)), []int{0, 2000, 9000}[seed%3]
		for i := range orders {
			orders[i] = drawOrder(rng, i, float64(seed%2)*9e8)
		}
		for rest := orders; len(rest) > 0; {
			sent, n := batch.PackOrders(rest, maxBytes)
			sent.Owner, sent.Seq, sent.Tick = strings.Repeat("o", 64), math.MaxUint64, math.MaxUint64
			data, _ := msg.Encode(&sent)
			var u msg.Update
			if err := msg.Decode(data, &u); err != nil || batch.Check(&u) != nil || u.Len() != n || maxBytes > 0 && len(data) > maxBytes {
				t.Fatalf("seed %d: %d orders in %d bytes: %v, %v", seed, n, len(data), err, batch.Check(&u))
			}
			last := batch.Select(&u, []int{n - 1})
			var got msg.Order
			for i := range n {
				if err := batch.ReadOrder(&u, i, &got); err != nil || !reflect.DeepEqual(got, rest[i]) {
					t.Fatalf("seed %d: got %+v, %v; want %+v", seed, got, err, rest[i])
				}
			}
			if err := batch.ReadOrder(&last, 0, &got); err != nil || !reflect.DeepEqual(got, rest[n-1]) {
				t.Fatalf("seed %d: selected %+v, %v; want %+v", seed, got, err, rest[n-1])
			}
			rest = rest[n:]
		}
	}
}

func TestABadOrderIsRefusedAlone(t *testing.T) {
	for want, bad := range map[string]msg.Order{
		"kind of order":     {Kind: 9},
		"must be finite":    {To: msg.Point{0, math.NaN(), 0}},
		"of the origin":     {Kind: msg.OrderPatrol, Points: []msg.Point{{}, {2e9}}},
		"follow itself":     {Kind: msg.OrderFollow},
		"2 to 256":          {Kind: msg.OrderPatrol, Points: make([]msg.Point, 1)},
		"256 points":        {Kind: msg.OrderPatrol, Points: make([]msg.Point, 100_000)},
		"within, speed":     {Speed: math.NaN()},
		"speed and radius":  {Within: -1},
		"each be from 0 to": {Radius: 1e300},
	} {
		u, n := batch.PackOrders([]msg.Order{bad, {ID: 1, Kind: msg.OrderPatrol, Points: make([]msg.Point, 2)}}, 1<<16)
		var o msg.Order
		if err := batch.ReadOrder(&u, 0, &o); n != 2 || err == nil || !strings.Contains(err.Message, want) || batch.ReadOrder(&u, 1, &o) != nil {
			t.Errorf("%s: %d rows, and the first gets %v", want, n, err)
		}
	}
}

func FuzzOrders(f *testing.F) {
	u, _ := batch.PackOrders([]msg.Order{{ID: 1, Route: "r", Tag: 1}, {ID: 2, Kind: msg.OrderPatrol, Points: make([]msg.Point, 2), Speed: 1}}, 0)
	u.Owner = "game"
	data, _ := msg.Encode(&u)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var u msg.Update
		if msg.Decode(data, &u) != nil || u.Op != msg.OpOrders || batch.Check(&u) != nil {
			return
		}
		var o msg.Order
		for row := range u.Len() {
			if batch.ReadOrder(&u, row, &o) == nil && (o.Kind > msg.OrderRelease || math.IsNaN(o.To[0]+o.To[1]+o.To[2]+o.Speed+o.Within+o.Radius)) {
				t.Errorf("%+v was accepted", o)
			}
		}
	})
}
