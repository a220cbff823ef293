// Package version says which build this is.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker in `make dist`.
var release string

// Number is the release, or else what the Go tool made of the checkout.
func Number() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(release, info.Main.Version)
}

// Line describes the build.
func Line() string {
	return fmt.Sprintf("rouse %s (%s, %s/%s)", Number(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
