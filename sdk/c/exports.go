package main

/*
// The compiler checks these exports against the header. Go has no const, which these names supply.
#include "include/kehai.h"
typedef const char const_char;
typedef const void *const_pointer;
typedef const kehai_error const_error;
void kehai_wake(void *sleeper);
*/
import "C"

import (
	"unsafe"

	"github.com/kehai-mesh/kehai/internal/libkehai"
)

//export kehai_version
func kehai_version() *C.const_char { return (*C.const_char)(libkehai.Version()) }

//export kehai_start
func kehai_start(abi C.uint32_t, handle C.uint64_t, operation C.int32_t, items C.const_pointer, count C.size_t) C.kehai_call {
	return C.kehai_call{id: C.uint64_t(libkehai.Start(uint32(abi), uint64(handle), int32(operation), unsafe.Pointer(items), uintptr(count)))}
}

//export kehai_wait
func kehai_wait(call C.kehai_call, timeoutMS C.int64_t) C.bool {
	return C.bool(libkehai.Wait(uint64(call.id), int64(timeoutMS)))
}

//export kehai_result
func kehai_result(call C.kehai_call, kind C.int32_t, items *C.const_pointer, count *C.size_t) *C.const_error {
	first, n, failure := libkehai.Result(uint64(call.id), int32(kind), items != nil)
	if items != nil {
		// Stored as a number, since the collector would read the pointer that is there, which C need not have set.
		*(*uintptr)(unsafe.Pointer(items)) = uintptr(first)
	}
	if count != nil {
		*count = C.size_t(n)
	}
	return (*C.const_error)(failure)
}

//export kehai_cancel
func kehai_cancel(call C.kehai_call) { libkehai.Cancel(uint64(call.id)) }

//export kehai_free
func kehai_free(call C.kehai_call) { libkehai.Free(uint64(call.id)) }

// kehai_wake_later is kehai_wait for guarded.c, whose thread sleeps in C meanwhile.
//
//export kehai_wake_later
func kehai_wake_later(call C.kehai_call, timeoutMS C.int64_t, sleeper unsafe.Pointer) {
	go func() {
		libkehai.Wait(uint64(call.id), int64(timeoutMS))
		C.kehai_wake(sleeper)
	}()
}
