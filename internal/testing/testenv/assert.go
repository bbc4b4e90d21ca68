package testenv

import (
	"reflect"
	"strings"
	"testing"
)

// Check ends the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must is Check for a call that also returns a value. Use it as Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		Check(tb, err)
		return value
	}
}

// Equal fails the test unless two values are deeply equal.
func Equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// ErrorHas fails the test unless there is an error whose text has every part.
func ErrorHas(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			tb.Errorf("got the error %.300v, want one with %q", err, part)
		}
	}
}

// Seeds returns how many seeds a property test tries: n, or a sixth as many in a short run.
func Seeds(n uint64) uint64 {
	if testing.Short() {
		return max(n/6, 1)
	}
	return n
}
