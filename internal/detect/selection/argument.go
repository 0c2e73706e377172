package selection

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"syscall"
)

var (
	// objectName is [NAMESPACE/]KIND/NAME, with globs.
	// A namespace has no dot, and neither it nor a kind begins with one.
	objectName = regexp.MustCompile(`^([-a-z0-9*?\[\]]+/)?[A-Za-z*?\[][-.A-Za-z0-9*?\[\]]*/[^/]+$`)
	// manifestName is far more often a mistyped file than an object.
	manifestName = regexp.MustCompile(`\.(yaml|yml|json)$`)
)

// NamesObjects reports whether a command's argument is [NAMESPACE/]KIND/NAME, and is no existing path.
func NamesObjects(argument string) bool {
	return objectName.MatchString(argument) && !manifestName.MatchString(argument) && IsNoPath(argument)
}

// IsNoPath reports whether no file, folder or link has this name.
func IsNoPath(argument string) bool {
	_, err := os.Lstat(argument)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
