// libkehai: Kehai's client and its in-process engine, for C99 and for any language that can call C.
//
// Every operation starts a call and returns at once, having copied its input:
//
//   kehai_call call = kehai_world_path(world, queries, count);
//   ...
//   if (kehai_wait(call, 0)) { // in a later frame
//     kehai_path_answer_list answers;
//     const kehai_error *error = kehai_get_path_answer_list(call, &answers);
//     ...
//     kehai_free(call);
//   }
//
// kehai_calls.h has the operations, and kehai_types.h their structs. In those, zero is always the default, and:
//
//   a text            is UTF-8 and ends with a 0. NULL is the same as "", and is never in a result;
//   a list            is `items` and `count`;
//   an optional value is `set` and `value`, or for a struct a pointer that may be NULL.
//
// Any thread may call any function, and the library never calls back. Handles are numbers that are never used
// twice, so one that is stale or made up gives an error. So does a panic in a call.
//
// Do not unload the library, nor use it in the child of a fork. Build with the header of the library's own release.
#ifndef KEHAI_H
#define KEHAI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if UINTPTR_MAX != UINT64_MAX
#error "libkehai is for 64-bit platforms"
#endif

#ifdef __cplusplus
extern "C" {
#endif

// An operation that is under way, or has ended and holds its result. Free each with kehai_free.
typedef struct kehai_call {
  uint64_t id;
} kehai_call;

#include "kehai_types.h"

// The library's release, such as "v1.2.3".
const char *kehai_version(void);

// Says whether a call has ended, after waiting for up to timeout_ms: 0 only looks, and KEHAI_FOREVER has no limit.
// What is not a call has ended, with an error.
bool kehai_wait(kehai_call call, int64_t timeout_ms);
#define KEHAI_FOREVER (-1)

// Makes a call end soon, with KEHAI_CODE_UNAVAILABLE unless it had its result. A change may have been applied.
void kehai_cancel(kehai_call call);

// Frees a call, and all that its result and its error point to. A change that is under way goes on, so
// kehai_free(kehai_world_upsert(...)) sends and forgets. Anything else is cancelled. Freeing twice does nothing.
void kehai_free(kehai_call call);

// The two functions under the typed ones of kehai_calls.h, for bindings to other languages. A kind of 0 is any.
// A runtime that stops threads by signals, as .NET and Mono do, must call these six as kehai_guarded_start and so on.
kehai_call kehai_start(uint32_t abi, uint64_t handle, int32_t operation, const void *items, size_t count);
const kehai_error *kehai_result(kehai_call call, int32_t kind, const void **items, size_t *count);

// Waits for a call, and returns why it failed as a whole, or NULL. A row or a query that was refused by itself is in
// the result: see an ack's `errors`, and an answer's `error`.
static inline const kehai_error *kehai_get_error(kehai_call call) { return kehai_result(call, 0, NULL, NULL); }

// Each kehai_get_TYPE(call, &result) is kehai_get_error that also gives the result, which lasts until the call is
// freed. A list comes as a list, a struct as a pointer, and a number or a handle as itself. A handle is then the
// caller's to close. After an error the result is empty, NULL or 0, though an ack may still tell of each row.
#define KEHAI_GET_LIST(name, item, list, kind)                                                                         \
  static inline const kehai_error *name(kehai_call call, list *result) {                                               \
    const void *items = NULL;                                                                                          \
    const kehai_error *error = kehai_result(call, kind, &items, result ? &result->count : NULL);                       \
    if (result) result->items = (const item *)items;                                                                   \
    return error;                                                                                                      \
  }
#define KEHAI_GET_STRUCT(name, type, kind)                                                                             \
  static inline const kehai_error *name(kehai_call call, const type **result) {                                        \
    const void *items = NULL;                                                                                          \
    const kehai_error *error = kehai_result(call, kind, &items, NULL);                                                 \
    if (result) *result = (const type *)items;                                                                         \
    return error;                                                                                                      \
  }
#define KEHAI_GET_VALUE(name, type, kind)                                                                              \
  static inline const kehai_error *name(kehai_call call, type *result) {                                               \
    const void *items = NULL;                                                                                          \
    const kehai_error *error = kehai_result(call, kind, result ? &items : NULL, NULL);                                 \
    if (result) memset(result, 0, sizeof *result);                                                                     \
    if (result && items) *result = *(const type *)items;                                                               \
    return error;                                                                                                      \
  }

// The request for the frame that follows `last`. Either may be NULL.
static inline kehai_frame_request kehai_frame_after(const kehai_frame *last, const kehai_frame_query *query) {
  kehai_frame_request request;
  memset(&request, 0, sizeof request);
  if (last) {
    request.since.lineage = last->lineage;
    request.since.tick = last->tick;
    request.since.event = last->event;
  }
  if (query) request.query = *query;
  return request;
}

#include "kehai_calls.h"

#undef KEHAI_GET_LIST
#undef KEHAI_GET_STRUCT
#undef KEHAI_GET_VALUE

#ifdef __cplusplus
}
#endif

#endif
