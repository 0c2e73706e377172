package compare

// The hints for a value that a deployer owns.
const (
	hintReleaseOrWebhook = "an undeployed change or a mutating webhook; --confirm-with-dry-run tells which"
	hintDefaultOrWebhook = "left over from another release, or a default that a mutating webhook changes"
	hintOtherRelease     = "left over from an earlier release, or part of one that these manifests lack"
)

// HintWithoutWebhook returns a Finding's Hint as it reads for an object that no mutating webhook rewrites.
func HintWithoutWebhook(hint string) string {
	switch hint {
	case hintReleaseOrWebhook:
		return "an undeployed change"
	case hintDefaultOrWebhook:
		return hintOtherRelease
	default:
		return hint
	}
}
