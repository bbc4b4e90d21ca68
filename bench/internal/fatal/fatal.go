// Package fatal ends a benchmark program at its first error. That leaves nothing behind, since a
// peer program ends with its input.
package fatal

import "log"

// Check ends the program on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must returns a value, or ends the program on its error.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}
