package files

import (
	"encoding/json"
	"slices"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/pkg/manifest"
)

// validateConfigPath validates a file or folder of generators or transformers. What a
// folder configures can be told only by building it.
func (k *kustomizer) validateConfigPath(resolved string, isDir bool) *manifest.Error {
	if k.configs[resolved] {
		return nil
	}
	k.configs[resolved] = true
	if !isDir {
		return nil // it is validated when it is read
	}
	if _, known := k.bases[resolved]; !known {
		k.bases[resolved] = false
	}
	built, err := k.run(resolved)
	if err != nil {
		return manifest.Errorf(0, manifest.ReasonKustomize, "kustomize: %s", explainKustomize(err))
	}
	return validateConfigs(built)
}

// validateConfigText reports whether kustomize would read text as configuration, and validates it if so.
func validateConfigText(text string) (bool, *manifest.Error) {
	if err := checkLimits(text); err != nil {
		return false, err
	}
	configs, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes([]byte(text))
	if err != nil {
		return false, nil
	}
	return true, validateConfigs(configs)
}

func validateConfigs(configs resmap.ResMap) *manifest.Error {
	for _, config := range configs.Resources() {
		if config.GetApiVersion() != "builtin" || config.GetKind() == "HelmChartInflationGenerator" {
			return notBuilt(0, "driftd runs neither kustomize plugins nor Helm: build it yourself, and pipe that to driftd check -")
		}
		// These are the fields by which any built-in plugin names a file.
		var named struct {
			types.KvPairSources
			Path, TargetFilePath string
			Paths                []string
			Replacements         []struct{ Path string }
		}
		data, err := config.MarshalJSON()
		if err == nil {
			err = json.Unmarshal(data, &named)
		}
		if err != nil {
			return manifest.Errorf(0, manifest.ReasonKustomize, "a generator or transformer has a field of the wrong type")
		}
		files := slices.Concat(sourceFiles(named.KvPairSources), named.Paths, []string{named.Path, named.TargetFilePath, named.EnvSource})
		for _, replacement := range named.Replacements {
			files = append(files, replacement.Path)
		}
		if slices.ContainsFunc(files, remote.MatchString) {
			return notBuilt(0, errRemote)
		}
	}
	return nil
}
