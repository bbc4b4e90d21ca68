package msg_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// object is a message as a client in another language might make it.
type object = map[string]any

func foreign(tb testing.TB, v any) []byte {
	tb.Helper()
	data, err := msgpack.Marshal(v)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func encode(tb testing.TB, v any) []byte {
	tb.Helper()
	data, err := msg.Encode(v)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// samples returns a pointer to one filled value of each kind of message.
func samples() []any {
	asker := msg.Asker{Agent: new(msg.AgentID(math.MaxUint64)), Points: map[string]msg.Point{"door": {1, 2, 3}}, Agents: map[string]msg.AgentID{"boss": 7}}
	stamp := msg.Stamp{Tick: 1 << 40, AgeMS: 1.5, Snapped: true}
	return []any{
		&msg.Update{V: 1, Op: msg.OpPut, Owner: "a", Seq: 3, IDs: make([]byte, 16), Pos: make([]byte, 24), Factions: []string{"red", "blue"},
			Faction: []byte{0, 1}, Profiles: []string{"tank"}, Strength: make([]byte, 8), Facing: make([]byte, 8), TTL: make([]byte, 8)},
		&msg.Update{V: 1, Op: msg.OpGates, Owner: "a", Gates: []msg.GateChange{{Name: "door", Shut: true, Min: &msg.Point{-1, 0, 0}, Max: &msg.Point{}}}},
		&msg.UpdateReply{V: 1, Tick: 9, Refused: []msg.RowGroup{{Code: msg.CodeInvalid, Message: "no", Rows: []byte{1, 0, 0, 0}}}},
		&msg.Request[msg.SampleQuery]{V: 1, Queries: []msg.SampleQuery{{Asker: asker, Formula: "1", At: &msg.Point{-1.25, 0, 1e9}}}},
		&msg.Request[msg.PathQuery]{V: 1, TimeoutMS: 70000, Queries: []msg.PathQuery{{Fresh: msg.Fresh{MinTick: 4}, Budget: -300}, {}}},
		&msg.Request[msg.BestQuery]{V: 1, Queries: []msg.BestQuery{{Radius: 3, Clearance: new(0.0), Seed: 1 << 63}}},
		&msg.Request[msg.ExplainQuery]{V: 1, Queries: []msg.ExplainQuery{{SampleQuery: msg.SampleQuery{Asker: asker}, Top: 3}}},
		&msg.Request[msg.AgentsQuery]{V: 1, Queries: []msg.AgentsQuery{{Cursor: 1024}}},
		&msg.Response[msg.BestAnswer]{V: 1, Answers: []msg.BestAnswer{{Stamp: stamp, Path: &msg.PathAnswer{Points: []msg.Point{{}, {1, 1, 1}}}}}},
		&msg.Response[msg.Status]{V: 1, Answers: []msg.Status{{Stamp: stamp, Members: []msg.Member{{ID: "x", BytesIn: -1 << 40}}}}},
		&msg.Response[msg.SampleAnswer]{V: 1, Error: msg.Errorf(msg.CodeOverloaded, "later")},
		&msg.TickReport{V: 1, Tick: 2, Late: true},
	}
}

func another(v any) any { return reflect.New(reflect.TypeOf(v).Elem()).Interface() }

func TestEveryMessageSurvivesTheWire(t *testing.T) {
	for _, want := range samples() {
		// The library's default writes integers at full width.
		for _, data := range [][]byte{encode(t, want), foreign(t, want)} {
			got := another(want)
			if err := msg.Decode(data, got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
			for n := range len(data) {
				if err := msg.Decode(data[:n], got); !errors.Is(err, msg.CodeInvalid) {
					t.Fatalf("%T cut to %d bytes: %v", want, n, err)
				}
			}
		}
	}
}

func TestNumbersAreReadWideAndNeverWrap(t *testing.T) {
	type numbers struct {
		U8  uint8   `msgpack:"u8"`
		U64 uint64  `msgpack:"u64"`
		I16 int16   `msgpack:"i16"`
		I64 int64   `msgpack:"i64"`
		F32 float32 `msgpack:"f32"`
		F64 float64 `msgpack:"f64"`
	}
	var got numbers
	in := object{"u8": 3.0, "u64": float64(1<<53 - 1), "i16": float32(-2), "i64": int64(math.MinInt64), "f32": 1.5, "f64": -7, "new": object{"a": []int{1}}}
	if err := msg.Decode(foreign(t, in), &got); err != nil || got != (numbers{3, 1<<53 - 1, -2, math.MinInt64, 1.5, -7}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := msg.Decode(foreign(t, object{"u8": nil}), &got); err != nil || got != (numbers{}) {
		t.Errorf("nil, into a value that was in use: got %+v, %v", got, err)
	}
	for key, values := range map[string][]any{
		"u8":  {300, -1, 1.5, "1", true},
		"u64": {-1, -1.0, float64(1 << 53), math.NaN(), math.Inf(1)},
		"i16": {40000, -40000},
		"i64": {uint64(1 << 63)},
		"f32": {1e300},
	} {
		for _, value := range values {
			err := msg.Decode(foreign(t, object{key: value}), &got)
			if !errors.Is(err, msg.CodeInvalid) || !strings.HasPrefix(err.Error(), key+": ") {
				t.Errorf("%v into %s: got %+v, %v", value, key, got, err)
			}
		}
	}
}

func TestRefusalsNameThePlace(t *testing.T) {
	for _, c := range []struct {
		in   object
		code msg.Code
		want string
	}{
		{object{"queries": []any{}}, msg.CodeVersion, `set "v" to 1`},
		{object{"v": 2, "queries": "of another shape"}, msg.CodeVersion, "version 2"},
		{object{"v": 1, "queries": []any{object{}, object{"at": []int{1, 2}}}}, msg.CodeInvalid, "queries[1].at: want an array of 3, got an array of 2"},
		{object{"v": 1, "queries": []any{object{"at": []any{1, nil, 2}}}}, msg.CodeInvalid, "queries[0].at[1]: want a 64-bit float, got nil"},
		{object{"v": 1, "queries": []any{object{"agents": object{"boss": "7"}}}}, msg.CodeInvalid, `queries[0].agents["boss"]: want a whole number`},
	} {
		var refusal *msg.Error
		err := msg.Decode(foreign(t, c.in), &msg.Request[msg.SampleQuery]{})
		if !errors.As(err, &refusal) || refusal.Code != c.code || !strings.Contains(refusal.Message, c.want) {
			t.Errorf("%v: got %v; want %s, %q", c.in, err, c.code, c.want)
		}
	}
}

// traps are the messages that exhaust the msgpack library's memory or stack, and their kin.
func traps() map[string][]byte {
	unhex := func(s string) []byte {
		data, _ := hex.DecodeString(s)
		return data
	}
	return map[string][]byte{
		"nothing":        nil,
		"not a map":      unhex("9101"),
		"a huge array":   unhex("81a16cddffffffff"),
		"a huge map":     unhex("dfffffffff"),
		"a huge string":  unhex("81a16cdbffffffff"),
		"a huge binary":  unhex("81a16cc6ffffffff"),
		"an extension":   unhex("82a17601a16cd6ff00000000"),
		"the unused tag": unhex("82a17601a16cc1"),
		"trailing bytes": unhex("81a1760100"),
		"a number key":   unhex("82a176010101"),
		"deep nesting":   append(append(unhex("82a17601a16c"), bytes.Repeat([]byte{0x91}, 1<<20)...), 0),
	}
}

func TestTrapsAreRefused(t *testing.T) {
	for name, data := range traps() {
		if err := msg.Decode(data, &msg.Update{}); !errors.Is(err, msg.CodeInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// allocated returns the bytes that f allocates.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestASmallMessageCannotTakeMuchMemory(t *testing.T) {
	for name, query := range map[string]object{"empty queries": {}, "empty maps": {"points": object{}}} {
		queries := make([]object, 60000)
		for i := range queries {
			queries[i] = query
		}
		data := foreign(t, object{"v": 1, "queries": queries})
		var err error
		used := allocated(func() { err = msg.Decode(data, &msg.Request[msg.BestQuery]{}) })
		if !errors.Is(err, msg.CodeLimit) || used > uint64(32*len(data)+512<<10) {
			t.Errorf("%s: %d bytes took %d, and gave %v", name, len(data), used, err)
		}
	}

	honest := msg.Request[msg.BestQuery]{V: 1, Queries: make([]msg.BestQuery, msg.MaxQueries)}
	for i := range honest.Queries {
		honest.Queries[i].Asker = msg.Asker{Agents: map[string]msg.AgentID{"a": 1}, Points: map[string]msg.Point{"b": {}}, Facings: map[string]float64{"b": 0}}
	}
	if err := msg.Decode(encode(t, &honest), &honest); err != nil {
		t.Errorf("a full batch of the smallest honest queries: %v", err)
	}
}

func bulkUpdate(rows int) *msg.Update {
	return &msg.Update{V: 1, Op: msg.OpUpsert, Owner: "a", IDs: make([]byte, 8*rows), Pos: make([]byte, 12*rows), Factions: []string{"red"}, Profiles: []string{"tank"}}
}

func TestColumnsAreNotCopied(t *testing.T) {
	data := encode(t, bulkUpdate(50000))
	var u msg.Update
	decode := func() {
		if err := msg.Decode(data, &u); err != nil || u.Len() != 50000 {
			t.Fatal(err, u.Len())
		}
	}
	decode()
	if used := allocated(decode); used > 16<<10 {
		t.Errorf("decoding %d bytes of columns allocated %d", len(data), used)
	}
	if cap(u.IDs) != len(u.IDs) {
		t.Error("appending to a column would overwrite the next")
	}
}

// FuzzDecode holds Decode to three rules: it refuses only with an *Error, what
// it accepts the library reads in the same way, and a checked Update can be read row by row.
func FuzzDecode(f *testing.F) {
	kinds := samples()
	for i, sample := range kinds {
		f.Add(encode(f, sample), uint8(i))
	}
	for _, data := range traps() {
		f.Add(data[:min(len(data), 64)], uint8(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, kind uint8) {
		got := another(kinds[int(kind)%len(kinds)])
		if err := msg.Decode(data, got); err != nil {
			if refusal := (*msg.Error)(nil); !errors.As(err, &refusal) || len(refusal.Message) > 1024 {
				t.Fatalf("refused with %T: %v", err, err)
			}
			return
		}
		again, ours, theirs := encode(t, got), another(got), another(got)
		if err := errors.Join(msg.Decode(again, ours), msgpack.Unmarshal(again, theirs)); err != nil {
			t.Fatal(err)
		}
		// NaN is not equal to itself, so the same bytes decoded twice show whether there is one.
		twin := another(got)
		_ = msg.Decode(again, twin)
		if reflect.DeepEqual(ours, twin) && !reflect.DeepEqual(ours, theirs) {
			t.Fatalf("we read %+v, and the library %+v", ours, theirs)
		}
		if u, ok := got.(*msg.Update); ok && batch.Check(u) == nil {
			for i := range u.Len() {
				if u.ID(i); u.Op != msg.OpRemove {
					batch.Position(u, i)
					_, _, _, _, _ = batch.FactionIndex(u, i), batch.ProfileIndex(u, i), batch.Strength(u, i), batch.Facing(u, i), batch.TTL(u, i)
				}
			}
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	queries := msg.Request[msg.PathQuery]{V: 1, Queries: make([]msg.PathQuery, 100)}
	for i := range queries.Queries {
		queries.Queries[i] = msg.PathQuery{Asker: msg.Asker{Faction: "red"}, From: &msg.Point{1, 2, 3}, Route: "careful"}
	}
	for _, c := range []struct {
		name  string
		value any
	}{{"50000-agents", bulkUpdate(50000)}, {"100-paths", &queries}} {
		data := encode(b, c.value)
		for name, decode := range map[string]func([]byte, any) error{"guarded": msg.Decode, "library": msgpack.Unmarshal} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := decode(data, another(c.value)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
