package configmap

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestRetryOnRaceEndsAtAnyOtherError(t *testing.T) {
	resource := corev1.Resource("configmaps")
	refusal := apierrors.NewForbidden(resource, "a", errors.New("no right"))
	answers := []error{
		apierrors.NewAlreadyExists(resource, "a"), apierrors.NewConflict(resource, "a", errors.New("stale")), refusal, nil,
	}
	calls := 0
	err := RetryOnRace(func() error {
		calls++
		return answers[calls-1]
	})
	if !errors.Is(err, refusal) || calls != 3 {
		t.Errorf("got %v after %d calls, want the refusal after 3", err, calls)
	}
}
