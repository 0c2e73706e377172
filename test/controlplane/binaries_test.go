package controlplane_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/controlplane"
)

// installer stands in for conda and for setup-envtest. It logs its arguments, and makes the three programs.
const installer = `#!/bin/sh
PATH=/usr/bin:/bin
echo "${0##*/} $*" >>"$HOME/calls"
while [ $# -gt 0 ]; do
	case $1 in --prefix) dir=$2/bin ;; --bin-dir) dir=$2 ;; esac
	shift
done
mkdir -p "$dir" && cd "$dir" && touch etcd kube-apiserver kubectl && chmod +x * && echo "$dir"
`

func TestFindBinaries(t *testing.T) {
	const broken = "#!/bin/sh\necho no network >&2; exit 1"
	for name, c := range map[string]struct {
		programs          map[string]string
		assets            string
		wantCall, wantErr string
		wantCalls         int
	}{
		"conda comes first, and installs once": {
			programs: map[string]string{"conda": installer, "go": installer},
			wantCall: "--channel conda-forge kubernetes-server=1.30.3", wantCalls: 1,
		},
		"setup-envtest without conda": {
			programs: map[string]string{"go": installer},
			wantCall: "setup-envtest@v0.25.3 use 1.30.x", wantCalls: 2,
		},
		"setup-envtest if conda fails": {
			programs: map[string]string{"micromamba": broken, "go": installer},
			wantCall: "setup-envtest", wantCalls: 2,
		},
		"neither works": {
			programs: map[string]string{"go": broken},
			wantErr:  "no network\nInstall micromamba or conda, or set KUBEBUILDER_ASSETS",
		},
		"KUBEBUILDER_ASSETS is final": {
			programs: map[string]string{"conda": installer}, assets: "/no/such/folder",
			wantErr: "/no/such/folder/etcd",
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			for program, script := range c.programs {
				if err := os.WriteFile(filepath.Join(home, program), []byte(script), 0o755); err != nil {
					t.Fatal(err)
				}
			}
			for key, value := range map[string]string{
				"HOME": home, "XDG_CACHE_HOME": home, "PATH": home,
				"KUBEBUILDER_ASSETS": c.assets, "DRIFTD_ETCD": "", "DRIFTD_KUBERNETES_VERSION": "1.30.3",
			} {
				t.Setenv(key, value)
			}
			for range 2 {
				b, err := controlplane.FindBinaries(t.Context())
				if c.wantErr != "" {
					if err == nil || !strings.Contains(err.Error(), c.wantErr) {
						t.Fatalf("error = %v, want one with %q", err, c.wantErr)
					}
					return
				}
				if err != nil || !strings.HasPrefix(b.APIServer, home) {
					t.Fatalf("FindBinaries = %+v, %v", b, err)
				}
			}
			calls, err := os.ReadFile(filepath.Join(home, "calls"))
			if err != nil || strings.Count(string(calls), "\n") != c.wantCalls || !strings.Contains(string(calls), c.wantCall) {
				t.Errorf("calls = %s, %v; want %d with %q", calls, err, c.wantCalls, c.wantCall)
			}
		})
	}
}
