package appname

import "testing"

func TestSplitUndoesName(t *testing.T) {
	for _, want := range []Tool{Helm, Flux, ArgoCD} {
		name := want.Name("shop", "web")
		if tool, id := Split(name); tool != want || id.String() != "shop/web" || !IsValid(name) {
			t.Errorf("%s: got %s and %s", name, tool, id)
		}
	}
	if tool := ToolOf(""); tool != "" {
		t.Errorf("plain files have the tool %q", tool)
	}
}

func TestInvalidNames(t *testing.T) {
	for _, text := range []string{"", "helm", "helm:web", "helm:/web", "helm:shop/", "shop/web", "fleet:shop/web"} {
		if IsValid(text) {
			t.Errorf("%q is valid", text)
		}
	}
}
