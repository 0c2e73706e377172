package rules

import (
	"context"
	"fmt"
)

// ReasonToWait asks for what no watch may have brought yet: whether the deployer
// has begun a release, or is held. It returns "" if neither is so.
// Call it just before a write. Alone among the rules, it sends requests.
func (s Subject) ReasonToWait(ctx context.Context) (string, error) {
	if s.Policy.Current != nil {
		current, err := s.Policy.Current(ctx)
		if err != nil {
			return "", fmt.Errorf("ask whether a newer release has begun: %w", err)
		}
		if !current {
			return "a newer release has begun", nil
		}
	}
	if s.Policy.Hold != nil {
		return s.Policy.Hold(ctx)
	}
	return "", nil
}
