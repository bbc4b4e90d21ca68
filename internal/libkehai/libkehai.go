// Package libkehai is all of the C library but its cgo exports, which are in sdk/c. It reads the
// caller's structs, runs calls on pkg/client and pkg/engine, and lays their results out for C.
//
// Every operation enters through Start, which copies its input and returns a call. The caller polls
// or waits for the call, reads its Result, and frees it. Nothing calls back.
package libkehai

import (
	"runtime/debug"
	"time"
	"unsafe"

	"github.com/kehai-mesh/kehai/internal/base/version"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Start begins an operation on the handle target, with count items of that operation's type. It always
// returns a call, which holds any error. abi is that of the header that the caller was compiled with.
func Start(abi uint32, target uint64, operation int32, items unsafe.Pointer, count uintptr) (id uint64) {
	c := handles.newCall()
	id = c.id // also after a panic
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer c.recover()
	switch {
	case abi != ABI:
		c.fail(msg.Errorf(msg.CodeVersion, "the header or assembly is not of this libkehai's release; use the two that came together"))
	case operation < 0 || int(operation) >= len(operations):
		c.fail(invalid("there is no operation %d", operation))
	default:
		operations[operation](c, target, items, count)
	}
	return id
}

// Wait reports whether a call has ended, after waiting for up to timeoutMS, or for ever if that is
// negative. What is not a call has ended, and its Result says what is wrong.
func Wait(id uint64, timeoutMS int64) bool {
	c := handles.call(id)
	if c == nil || c.ended() {
		return true
	}
	if timeoutMS == 0 {
		return false
	}
	var timeout <-chan time.Time
	if timeoutMS > 0 {
		timeout = time.After(milliseconds(timeoutMS))
	}
	select {
	case <-c.done:
		return true
	case <-timeout:
		return false
	}
}

// Result waits for a call, and returns its items and its kehai_error, which last until it is freed.
// kind is the type of item that the caller expects, or 0 for any. With take, a handle in the result
// becomes the caller's to close.
func Result(id uint64, kind int32, take bool) (items unsafe.Pointer, count uintptr, failure unsafe.Pointer) {
	c := handles.call(id)
	if c != nil {
		<-c.done
	}
	switch {
	case c == nil:
		return nil, 0, unsafe.Pointer(noSuchCall)
	case kind != 0 && c.kind != 0 && kind != c.kind:
		return nil, 0, unsafe.Pointer(otherResult)
	case !handles.markRead(c, take):
		return nil, 0, unsafe.Pointer(noSuchCall)
	}
	return c.items, uintptr(c.count), unsafe.Pointer(c.failure)
}

// Cancel makes a call end soon, with msg.CodeUnavailable unless it had its result. A change may have been applied all the same.
func Cancel(id uint64) {
	if c := handles.call(id); c != nil {
		c.cancel()
	}
}

// Free gives up a call and its result. A change that is under way goes on, and anything else is cancelled.
func Free(id uint64) { handles.free(id) }

// Version returns the release's name, as a C text.
func Version() unsafe.Pointer { return unsafe.Pointer(versionText) }

// These belong to no call, so their memory is never released.
var (
	forever     arena
	versionText = writeText(&forever, new(version.String()))
	noSuchCall  = forever.failure(invalid("there is no such call: it was never started, has been freed, or was left unread for too long"))
	otherResult = forever.failure(invalid("the call's result is of another type"))
)

func invalid(format string, args ...any) error { return msg.Errorf(msg.CodeInvalid, format, args...) }

// milliseconds saturates at about 35 years, so that a caller's INT64_MAX is long and not negative.
func milliseconds(ms int64) time.Duration {
	return time.Duration(min(max(ms, -1<<40), 1<<40)) * time.Millisecond
}
