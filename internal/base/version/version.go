// Package version says which build of Kehai is running.
package version

import "runtime/debug"

// release is set by a release build:
//
//	-ldflags "-X github.com/kehai-mesh/kehai/internal/base/version.release=v1.2.3"
var release string

// String returns the release's name, or else the module version that the Go
// toolchain recorded, or else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
