// Package e2e holds the tests that run whole clusters, in one process or as real
// processes on real servers. It has no code of its own.
package e2e
