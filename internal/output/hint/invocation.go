package hint

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/secret"
)

// Invocation is the command whose findings are to be answered.
type Invocation struct {
	Command *cobra.Command
	Paths   []string
	// Context is the kubeconfig's context in use, if there is one.
	Context string
	// Baseline is the one in use, whether or not a flag names it.
	Baseline string
	// Daemon is set if the commands are pasted in another working folder, and InPod if on another machine.
	Daemon, InPod bool

	// withoutDeployer drops the flags that say where to ask Flux and Argo CD what they deployed.
	withoutDeployer bool
}

var (
	// repeatedFlags are those of a command's own that say what is compared.
	// Any other may mean something else to an answer.
	repeatedFlags = []string{"scan", "baseline", "set", "confirm-with-dry-run"}
	// droppedFlags are shared flags that are about this run alone, or that an answer has in another form.
	droppedFlags = []string{"filename", "kustomize", "recursive", "context", "cluster-name", "log-format", "log-level"}
	// detachedFlags are the only ones that mean the same outside a pod.
	detachedFlags = []string{"strict", "helm-trust", "confirm-with-dry-run"}
)

// readingFlags is held while flags are read, since cobra and pflag sort and merge them on first use.
var readingFlags sync.Mutex

// Commands returns the command lines that see what the invocation sees. It is safe for concurrent use.
func (in Invocation) Commands() Commands {
	readingFlags.Lock()
	defer readingFlags.Unlock()
	if in.readsAPipe() || in.hasCredentials() {
		return Commands{}
	}
	commands := Commands{UndoLine: in.line("undo"), AcceptLine: in.line("accept")}
	switch {
	case in.InPod:
		commands.Detached = &Detached{HasPaths: len(in.Paths) > 0}
		if !isInCluster(in.Baseline) {
			commands.AcceptLine = nil // it would never reach the daemon
		}
	case len(in.Paths) > 0:
		commands.AdoptLine = in.line("adopt")
	}
	return commands
}

// readsAPipe reports whether the manifests, or a file that an answer would name too, cannot be read again.
func (in Invocation) readsAPipe() bool {
	paths := slices.Clone(in.Paths)
	in.Command.Flags().Visit(func(f *pflag.Flag) {
		if in.repeats(f.Name) && takesPath(f) {
			paths = append(paths, f.Value.String())
		}
	})
	return slices.ContainsFunc(paths, isReadOnce)
}

// isReadOnce is true of standard input, and of the name that a shell gives to <(command).
func isReadOnce(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

func isInCluster(baseline string) bool { return strings.HasPrefix(baseline, "configmap:") }

// hasCredentials reports whether a flag holds credentials.
// They are never printed, and without them a command would run as someone else.
func (in Invocation) hasCredentials() bool {
	flags := in.Command.Flags()
	server, _ := flags.GetString("server") // a command without the flag names no server
	return flags.Changed("token") || secret.URL(server) != server
}

// line returns nil if there is no command of that name.
func (in Invocation) line(name string) []string {
	answer, _, err := in.Command.Root().Find([]string{name})
	if err != nil || answer.Name() != name {
		return nil
	}
	words := strings.Fields(answer.CommandPath())
	if !in.InPod {
		for _, path := range in.Paths {
			words = append(words, in.path(path))
		}
	}
	if in.Context != "" {
		words = append(words, "--context", in.Context)
	}
	in.Command.Flags().Visit(func(f *pflag.Flag) {
		if in.repeats(f.Name) && answer.Flag(f.Name) != nil {
			words = append(words, in.flag(f)...)
		}
	})
	return append(words, in.baseline(name)...)
}

func (in Invocation) repeats(flag string) bool {
	if in.InPod {
		return slices.Contains(detachedFlags, flag)
	}
	if in.withoutDeployer && (flag == "flux-storage" || strings.HasPrefix(flag, "argocd-")) {
		return false
	}
	isShared := in.Command.Root().PersistentFlags().Lookup(flag) != nil
	return isShared && !slices.Contains(droppedFlags, flag) || slices.Contains(repeatedFlags, flag)
}

// baseline names a daemon's baseline, where line has not repeated the flag.
func (in Invocation) baseline(command string) []string {
	switch {
	case in.InPod && isInCluster(in.Baseline):
		return []string{"--baseline", in.Baseline}
	case in.InPod || !in.Daemon || in.Baseline == "" || in.Command.Flags().Changed("baseline"):
		return nil
	case command == "accept" || !selection.IsNoPath(in.Baseline): // only accept makes the file
		return []string{"--baseline", in.path(in.Baseline)}
	default:
		return nil
	}
}

func (in Invocation) flag(f *pflag.Flag) (words []string) {
	values := []string{f.Value.String()}
	if list, ok := f.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		value = in.value(f, value)
		switch f.NoOptDefVal {
		case "":
			words = append(words, "--"+f.Name, value)
		case value:
			words = append(words, "--"+f.Name)
		default:
			words = append(words, "--"+f.Name+"="+value)
		}
	}
	return words
}

// pathFlags are kubectl's flags that take a file. driftd's own say so in their usage.
var pathFlags = []string{"certificate-authority", "client-certificate", "client-key"}

func takesPath(f *pflag.Flag) bool {
	argument, _ := pflag.UnquoteUsage(f)
	return f.Name == "baseline" || argument == "file" || argument == "folder" || slices.Contains(pathFlags, f.Name)
}

func (in Invocation) value(f *pflag.Flag, value string) string {
	switch {
	case f.Name == "baseline" && isInCluster(value):
		return value
	case takesPath(f):
		return in.path(value)
	case f.Name == "repo":
		repository, checkout, _ := strings.Cut(value, "=")
		return secret.URL(repository) + "=" + in.path(checkout)
	case strings.Contains(value, "://"):
		return secret.URL(value)
	}
	return value
}

// path returns a path that cannot pass for a flag. A daemon's is absolute.
func (in Invocation) path(path string) string {
	if in.Daemon && path != "" {
		absolute, _ := filepath.Abs(path) // without a working folder, the relative path is the best there is
		return cmp.Or(absolute, path)
	}
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
