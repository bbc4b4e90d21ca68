package libkehai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestEveryCallOfTheGoSDKIsAnOperation(t *testing.T) {
	if i := slices.IndexFunc(operations[:], func(o operation) bool { return o == nil }); i >= 0 {
		t.Errorf("operation %d has no implementation", i)
	}
	generated := testenv.Must(os.ReadFile("messages_gen.go"))(t)
	otherwise := map[string]string{"Close": "opClose", "StartPacked": "opWorldUpsert", "FreshStatus": "opWorldStatus", "WatchTicks": "opWorldPollTicks"}
	for _, api := range []reflect.Type{reflect.TypeFor[*client.Client](), reflect.TypeFor[*engine.Engine]()} {
		for method := range api.Methods() {
			name := cmp.Or(otherwise[method.Name], "opWorld"+strings.TrimPrefix(method.Name, "Start"))
			if !strings.Contains(string(generated), name+" ") {
				t.Errorf("%v has %s, and libkehai has no %s", api, method.Name, name)
			}
		}
	}
}

func TestAnswersAreTheEngines(t *testing.T) {
	w := openYard(t)
	direct := testenv.Must(engine.New([]byte(worldText), yard(t), engine.Options{}))(t)
	strong := soldier(math.MaxUint64, 10)
	strong.Strength, strong.Facing, strong.TTLMS = cOptional[float64]{true, 2.5}, 90, 60_000
	Free(start(opWorldUpsert, w, strong, soldier(2, 3)))
	testenv.Must(direct.Upsert(t.Context(), []msg.Agent{
		{ID: math.MaxUint64, At: msg.Point{10, 0, 5}, Faction: "red", Profile: "soldier", Strength: new(2.5)},
		{ID: 2, At: msg.Point{3, 0, 5}, Faction: "red", Profile: "soldier"},
	}))(t)

	const formula = "threat(red) + distance(home) / 9"
	home := msg.Point{1, 0, 1}
	got := result[cPathAnswer](t, start(opWorldPath, w, cPathQuery{
		Agent: cOptional[msg.AgentID]{true, 2}, Points: listOf(cNamed[msg.Point]{text("home"), home}), Avoid: text(formula),
		To: msg.Point{19, 0, 5}, Or: listOf(msg.Point{18, 0, 6}), Links: listOf(text("none")), Costs: true,
	}))
	want := testenv.Must(direct.Path(t.Context(), []msg.PathQuery{{
		Asker: msg.Asker{Agent: new(msg.AgentID(2)), Points: map[string]msg.Point{"home": home}}, Avoid: formula,
		To: msg.Point{19, 0, 5}, Or: []msg.Point{{18, 0, 6}}, Links: []string{"none"}, Costs: true,
	}}))(t)[0]
	if want.Error != nil || got.Error != nil || textsOfPathStatus[got.Status] != msg.PathComplete {
		t.Fatalf("got %+v and want %+v", got, want)
	}
	testenv.Equal(t, []any{view(new(reader), &got.Points), view(new(reader), &got.Costs), int(got.Goal)}, []any{want.Points, want.Costs, want.Goal})

	Free(start(opWorldAdvance, w, 61.0))
	testenv.Equal(t, result[cStatus](t, start(opWorldStatus, w, cFresh{})).Agents, 1)
}

func TestMisuseIsAnError(t *testing.T) {
	w := openYard(t)
	follower := adopted(t, start(opWorldFollower, w, cFollowOptions{}))
	status := start(opWorldStatus, w, cFresh{})
	refused(t, start(opWorldStatus, 0, cFresh{}), msg.CodeInvalid, "not a handle")
	refused(t, start(opWorldStatus, 1<<60, cFresh{}), msg.CodeInvalid, "not a handle")
	refused(t, start(opWorldStatus, follower, cFresh{}), msg.CodeInvalid, "another type")
	refused(t, start(opClose, status, nothing{}), msg.CodeInvalid, "another type")
	refused(t, w, msg.CodeInvalid, "no such call")
	refused(t, Start(ABI+1, w, 0, nil, 0), msg.CodeVersion)
	refused(t, Start(ABI, w, operationCount, nil, 0), msg.CodeInvalid, "no operation")
	refused(t, Start(ABI, w, int32(opWorldUpsert.number), nil, 2), msg.CodeInvalid, "null")
	refused(t, Start(ABI, w, int32(opWorldPath.number), unsafe.Pointer(new(cPathQuery)), math.MaxUint64/2+2), msg.CodeLimit)
	refused(t, start(opWorldAdvance, w, math.NaN()), msg.CodeInvalid, "seconds")
	refused(t, start(opWorldPollTicks, w, nothing{}), msg.CodeInvalid, "only a cluster")
	refused(t, start(opWorldStatus, w, cFresh{MinTick: 1 << 40}), msg.CodeNotReady)
	refused(t, start(opWorldInstance, w, text("a.b")), msg.CodeInvalid)
	refused(t, start(opOpen, 0, cEngineOptions{}), msg.CodeInvalid, "give a world file")
	refused(t, start(opOpen, 0, cEngineOptions{WorldFile: text("missing.yaml")}), msg.CodeInvalid, "missing.yaml")
	refused(t, start(opConnect, 0, cConnectOptions{World: text("yard"), Password: text("secret")}), msg.CodeInvalid, "needs a user")
	if _, _, failure := Result(status, opWorldUpsert.kind, true); failure != unsafe.Pointer(otherResult) {
		t.Error("a status was read as an ack")
	}
	box := func(v float64) cOptional[msg.Point] { return cOptional[msg.Point]{true, msg.Point{v, v, v}} }
	testenv.Equal(t, result[cAck](t, start(opWorldSetObstacles, w, cObstacleChange{Name: text("crate"), Min: box(0), Max: box(1), Blocks: 77})).Refused, 1)

	closeAndWait(t, w)
	refused(t, start(opWorldStatus, w, cFresh{}), msg.CodeUnavailable, "closed")
	refused(t, start(opFollowerRefresh, follower, nothing{}), msg.CodeUnavailable, "closed")
}

// A faultyAPI panics in its queries, on a worker's goroutine.
type faultyAPI struct{ client.API }

func (faultyAPI) Ray(context.Context, []msg.RayQuery) ([]msg.RayAnswer, error) {
	parallel.For(4, 64, func(int, int) { panic(errors.New("a bug")) })
	return nil, nil
}

func TestAPanicIsTheCallsError(t *testing.T) {
	id := openYard(t)
	w := testenv.Must(find[*world](id))(t)
	w.API = faultyAPI{w.API}
	refused(t, start(opWorldRay, id, cRayQuery{}), "-1", "a bug")
	testenv.Equal(t, result[cAck](t, start(opWorldUpsert, id, soldier(1, 3))).Accepted, 1)
}

func TestAnEnginesCallsKeepTheirOrder(t *testing.T) {
	w := openYard(t)
	var counts []uint64
	for id := range msg.AgentID(50) {
		Free(start(opWorldUpsert, w, soldier(id, 3)))
		counts = append(counts, start(opWorldStatus, w, cFresh{}))
	}
	for i, call := range counts {
		testenv.Equal(t, int(result[cStatus](t, call).Agents), i+1)
	}
}

func TestWaitsEndWhenCancelledOrClosed(t *testing.T) {
	w := openYard(t)
	queue := adopted(t, start(opOpenQueue, 0, nothing{}))
	after := cFrameRequest{Since: cBookmark{Tick: 1 << 30}}
	cancelled, closed := start(opWorldWaitFrame, w, after), start(opWorldWaitEvents, w, nothing{})
	Free(start(opQueueAdd, queue, cancelled, closed))
	if Wait(cancelled, 0) || Wait(closed, 1) {
		t.Fatal("a wait ended with nothing to tell")
	}
	Cancel(cancelled)
	testenv.Equal(t, testenv.Must(outcome[uint64](t, start(opQueueWait, queue, nothing{})))(t), []uint64{cancelled})
	if frame, err := outcome[cFrame](t, cancelled); !errors.Is(err, msg.CodeUnavailable) || frame[0].Tick != after.Since.Tick {
		t.Errorf("a cancelled wait gave %+v and %v", frame, err)
	}
	closeAndWait(t, w)
	refused(t, closed, msg.CodeUnavailable)
}

func TestAWorldsCallsUnderWayAreBounded(t *testing.T) {
	id := openYard(t)
	w := testenv.Must(find[*world](id))(t)
	w.mu.Lock()
	w.underWay = maxUnderWay - 1
	w.mu.Unlock()
	waiting := start(opWorldWaitEvents, id, nothing{})
	refused(t, start(opWorldUpsert, id, soldier(1, 3)), msg.CodeOverloaded)
	Free(waiting)
	testenv.Eventually(t, func() error {
		_, err := outcome[cAck](t, start(opWorldUpsert, id, soldier(1, 3)))
		return err
	})
}

func TestWhatIsDroppedIsReleased(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes over 100,000 calls, from one goroutine")
	}
	w := openYard(t)
	read, dropped := start(opWorldPollRestores, w, nothing{}), start(opWorldFollower, w, cFollowOptions{})
	testenv.Must(outcome[cRestore](t, read))(t)
	follower := handles.call(dropped).made
	calls := make([]uint64, maxUnread)
	for i := range calls {
		calls[i] = start(opWorldPollRestores, w, nothing{})
	}
	refused(t, dropped, msg.CodeInvalid, "left unread")
	refused(t, start(opFollowerRefresh, follower, nothing{}), msg.CodeUnavailable, "closed")
	testenv.Must(outcome[cRestore](t, read))(t)
	for _, call := range calls {
		Free(call)
	}
}

func TestHandlesOfOneInstanceShareItsSession(t *testing.T) {
	w := openYard(t)
	testenv.Equal(t, result[cAck](t, start(opWorldSetInstances, w, cInstanceChange{ID: text("crypt")})).Accepted, 1)
	crypt := func() uint64 { return adopted(t, start(opWorldInstance, w, text("crypt"))) }
	agents := func(on uint64) int32 { return result[cStatus](t, start(opWorldStatus, on, cFresh{})).Agents }
	a, b := crypt(), crypt()
	Free(start(opWorldUpsert, a, soldier(1, 3)))
	closeAndWait(t, a)
	testenv.Equal(t, []int32{agents(b), agents(w)}, []int32{1, 0})
	closeAndWait(t, b)
	c := crypt()
	testenv.Equal(t, agents(c), 0)
	closeAndWait(t, w)
	refused(t, start(opWorldStatus, c, cFresh{}), msg.CodeUnavailable)
}

func TestOnAClusterChangesKeepTheirOrderAndShareTicks(t *testing.T) {
	cfg := testenv.Must(config.Parse("yard.yaml", []byte(worldText), yard(t)))(t)
	cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: cfg}))(t)
	t.Cleanup(cluster.Close)
	connect := func() uint64 {
		return adopted(t, start(opConnect, 0, cConnectOptions{URL: text(cluster.NATS().URL), World: text("yard"), TimeoutMS: time.Minute.Milliseconds()}))
	}
	w, observer := connect(), connect()
	testenv.Must(outcome[cTickReport](t, start(opWorldPollTicks, observer, nothing{})))(t)

	const rounds = 40
	began := start(opWorldUpsert, w, soldier(rounds, 3))
	for id := range msg.AgentID(rounds) {
		Free(start(opWorldPut, w, soldier(id, 3), soldier(id+100, 3)))
		Free(start(opWorldRemove, w, id))
	}
	Free(start(opWorldWatch, w, cWatch{ID: 1, At: cOptional[msg.Point]{true, msg.Point{3, 0, 5}}, Radius: 2}))
	testenv.Must(outcome[byte](t, start(opWorldUnwatch, w, msg.WatchID(1))))(t)
	if left := result[cEvents](t, start(opWorldPollEvents, w, nothing{})); left.AgeMS != 0 {
		t.Errorf("the watch outlived its removal: %+v", left)
	}
	last := start(opWorldPut, w, soldier(99, 3))
	closeAndWait(t, w) // which lets that end
	first, end := result[cAck](t, began).Tick, result[cAck](t, last).Tick
	if end-first >= rounds {
		t.Errorf("%d changes took %d ticks", 2*rounds, end-first)
	}
	testenv.Eventually(t, func() error {
		if status := result[cStatus](t, start(opWorldStatus, observer, cFresh{MinTick: end})); status.Agents != rounds+1 || status.Owners != 0 {
			return fmt.Errorf("%d agents and %d owners are left", status.Agents, status.Owners)
		}
		return nil
	})
	if reports := testenv.Must(outcome[cTickReport](t, start(opWorldPollTicks, observer, nothing{})))(t); len(reports) == 0 {
		t.Error("no tick was reported")
	}
}

func BenchmarkPackAgents(b *testing.B) {
	rows, factions := make([]cAgent, 100_000), []*byte{text("red"), text("blue")}
	template := soldier(0, 3)
	for i := range rows {
		rows[i] = template
		rows[i].Faction = factions[i%2]
	}
	b.ReportAllocs()
	var copied agentBatch
	for r := new(reader); b.Loop(); *r = (reader{}) {
		copied.pack(r, rows)
	}
}
