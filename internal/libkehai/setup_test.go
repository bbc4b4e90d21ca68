package libkehai

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// These tests call as C does, with the structs of messages_gen.go. Those of sdk/tests call from C itself.

const worldText = `world: yard
factions: {red: {}, blue: {}}
profiles:
  soldier:
    threat: {range: 6}
`

func yard(t testing.TB) *graph.Level { return testlevel.Build(t, 2, testlevel.Rect(0, 20, 0, 10, 0)) }

func text(s string) *byte { return &append([]byte(s), 0)[0] }

func textOf(c *byte) string { return new(reader).copyText(c) }

func listOf[T any](items ...T) cList[T] {
	return cList[T]{unsafe.SliceData(items), uintptr(len(items))}
}

func start[I, O, C any](s signature[I, O], on uint64, items ...C) uint64 {
	return Start(ABI, on, int32(s.number), unsafe.Pointer(unsafe.SliceData(items)), uintptr(len(items)))
}

// outcome returns a call's items, which last as long as the test, and its error.
func outcome[C any](t testing.TB, call uint64) ([]C, error) {
	t.Cleanup(func() { Free(call) })
	items, count, failure := Result(call, 0, true)
	results := unsafe.Slice((*C)(items), count)
	if e := (*cError)(failure); e != nil {
		return results, fmt.Errorf("%s: %w", textOf(e.Message), readEnum(textsOfCode, e.Code))
	}
	return results, nil
}

// result returns the one item of a call that must succeed.
func result[C any](t testing.TB, call uint64) C {
	t.Helper()
	return testenv.Must(outcome[C](t, call))(t)[0]
}

func refused(t *testing.T, call uint64, code msg.Code, parts ...string) {
	t.Helper()
	_, err := outcome[byte](t, call)
	testenv.ErrorHas(t, err, append(parts, ": "+string(code))...)
}

func closeAndWait(t testing.TB, handle uint64) {
	t.Helper()
	testenv.Must(outcome[byte](t, start(opClose, handle, nothing{})))(t)
}

// adopted returns the handle that a call makes, which is closed with the test.
func adopted(t testing.TB, call uint64) uint64 {
	t.Helper()
	handle := result[uint64](t, call)
	t.Cleanup(func() { closeAndWait(t, handle) })
	return handle
}

func yardOptions(t testing.TB) cEngineOptions {
	return cEngineOptions{WorldText: text(worldText), LevelBytes: listOf(yard(t).Encode()...), ManualClock: true}
}

func openYard(t testing.TB) uint64 { return adopted(t, start(opOpen, 0, yardOptions(t))) }

func soldier(id msg.AgentID, x float64) cAgent {
	return cAgent{ID: id, At: msg.Point{x, 0, 5}, Faction: text("red"), Profile: text("soldier")}
}
