package manifest

type build struct{}

func (b *build) size() int64              { return 0 }
func (b *build) emptiedSince(*build) bool { return false }
func (t *tree) hasBuildInput(string) bool { return false }
func (w *walker) chooseOverlays()         {}
func (w *walker) kustomization(rel, _ string) {
	w.remark(rel, failure(errorAt(0, ReasonKustomize, "kustomizations cannot be built yet").in(w.root.name(rel))))
}
