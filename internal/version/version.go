// Package version says which build of driftd this is.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// The Makefile sets these through the linker.
var version, commit string

// Info identifies a build. No field is empty.
type Info struct {
	Version   string `json:"version"`
	Commit    string `json:"commit"`
	GoVersion string `json:"goVersion"`
}

// Get returns what the linker was told, or else what the go command recorded.
func Get() Info {
	var module, revision string
	if build, ok := debug.ReadBuildInfo(); ok {
		if build.Main.Version != "(devel)" {
			module = build.Main.Version
		}
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value
			}
		}
	}
	return Info{
		Version:   cmp.Or(version, module, "dev"),
		Commit:    cmp.Or(commit, revision, "unknown"),
		GoVersion: runtime.Version(),
	}
}
