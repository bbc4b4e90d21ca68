// go:build cgo

// The kehai_guarded_ functions, for hosts whose collector stops threads by signals: .NET, Mono and Unity.
//
// As it loads, Go adds SA_ONSTACK to every handler, lest one run on a goroutine's small stack. On the alternate stack
// .NET's handler overflows, and Boehm's misses the thread's roots. So the collectors' signals get their flags back, and
// are blocked for as long as a host's thread is in Go. It is never there for long: it waits here, in C.
#include "_cgo_export.h"

#ifdef __linux__
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#define EXPORT

static sigset_t collectors;   // the signals that they may use
static sigset_t on_own_stack; // those of them whose handlers Go has changed

// The priority runs this before Go's own constructor.
__attribute__((constructor(101))) static void note_handlers(void) {
  sigemptyset(&collectors);
  sigemptyset(&on_own_stack);
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction action;
    if (number < SIGRTMIN && number != SIGPWR && number != SIGXCPU) continue;
    sigaddset(&collectors, number);
    if (sigaction(number, NULL, &action) == 0 && !(action.sa_flags & SA_ONSTACK)) sigaddset(&on_own_stack, number);
  }
}

static void restore_handlers(void) {
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction action;
    if (sigismember(&on_own_stack, number) != 1 || sigaction(number, NULL, &action) != 0) continue;
    action.sa_flags &= ~SA_ONSTACK;
    sigaction(number, &action, NULL);
  }
}

// As a thread ends, Go gives it the mask that it first came with. This key's destructor follows Go's, and undoes that.
static pthread_key_t leaving;
static void restore_mask(void *mask) { pthread_sigmask(SIG_SETMASK, mask, NULL); }
static void make_key(void) { pthread_key_create(&leaving, restore_mask); }

static void enter(sigset_t *before) {
  static pthread_once_t restored = PTHREAD_ONCE_INIT, keyed = PTHREAD_ONCE_INIT;
  static __thread sigset_t first_mask;
  static __thread bool known;
  pthread_once(&restored, restore_handlers);
  pthread_sigmask(SIG_BLOCK, &collectors, before);
  if (known) return;
  // A thread's first entry unblocks SIGRTMIN, so that one does nothing.
  kehai_version();
  pthread_sigmask(SIG_BLOCK, &collectors, NULL);
  known = true;
  first_mask = *before;
  pthread_once(&keyed, make_key);
  pthread_setspecific(leaving, &first_mask);
}

#define GUARD(statement)                                                                                               \
  do {                                                                                                                 \
    sigset_t before;                                                                                                   \
    enter(&before);                                                                                                    \
    statement;                                                                                                         \
    pthread_sigmask(SIG_SETMASK, &before, NULL);                                                                       \
  } while (0)

void kehai_wake(void *sleeper) { sem_post(sleeper); }

static void sleep_until_ended(kehai_call call, int64_t timeout_ms) {
  sem_t sleeper;
  sem_init(&sleeper, 0, 0);
  GUARD(kehai_wake_later(call, timeout_ms, &sleeper));
  while (sem_wait(&sleeper) != 0 && errno == EINTR) continue;
  sem_destroy(&sleeper);
}

#else

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif
#define GUARD(statement) statement

void kehai_wake(void *sleeper) { (void)sleeper; }

static void sleep_until_ended(kehai_call call, int64_t timeout_ms) { kehai_wait(call, timeout_ms); }

#endif

EXPORT const char *kehai_guarded_version(void) {
  const char *version;
  GUARD(version = kehai_version());
  return version;
}

EXPORT kehai_call kehai_guarded_start(uint32_t abi, uint64_t handle, int32_t operation, const void *items,
                                      size_t count) {
  kehai_call call;
  GUARD(call = kehai_start(abi, handle, operation, items, count));
  return call;
}

EXPORT bool kehai_guarded_wait(kehai_call call, int64_t timeout_ms) {
  bool ended;
  GUARD(ended = kehai_wait(call, 0));
  if (ended || timeout_ms == 0) return ended;
  sleep_until_ended(call, timeout_ms);
  return timeout_ms < 0 || kehai_guarded_wait(call, 0);
}

EXPORT const kehai_error *kehai_guarded_result(kehai_call call, int32_t kind, const void **items, size_t *count) {
  const kehai_error *error;
  kehai_guarded_wait(call, KEHAI_FOREVER);
  GUARD(error = kehai_result(call, kind, items, count));
  return error;
}

EXPORT void kehai_guarded_cancel(kehai_call call) { GUARD(kehai_cancel(call)); }

EXPORT void kehai_guarded_free(kehai_call call) { GUARD(kehai_free(call)); }
