package remediate

import (
	"errors"
	"testing"
)

func TestAdmissionLacksOnlyWhatItNames(t *testing.T) {
	for message, want := range map[string]bool{
		`pods "a" is forbidden: no PriorityClass with name web was found`:                                  true,
		`pods "a" is forbidden: error looking up service account shop/web: serviceaccount "web" not found`: true,
		`pods "a" is forbidden: pod rejected: RuntimeClass "web" not found`:                                true,
		`pods "web" is forbidden: no PriorityClass with name high was found`:                               false,
		`pods "a" is forbidden: pod rejected: RuntimeClass "web-2" not found`:                              false,
	} {
		if got := AdmissionLacks(errors.New(message), "web"); got != want {
			t.Errorf("%s: got %t", message, got)
		}
	}
}
