package main

import (
	"context"
	"errors"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/test/observer"
)

var anyReview = regexp.MustCompile(`(?m)^driftd_admission_reviews_total\S* [1-9]`)

// installWebhook has the API server tell driftd the user behind each write, and waits until it does.
func installWebhook(ctx context.Context, s *stage) error {
	announce(ctx, "So far driftd has named tools. With its optional webhook, the API server also tells it the user.",
		"kubectl", "apply", "-f", "webhook.yaml")
	configuration := s.credentials.Configuration(s.admission.Address(), namespace)
	webhooks := s.client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	if _, err := webhooks.Create(ctx, configuration, metav1.CreateOptions{}); err != nil {
		return err
	}
	return s.await(ctx, func() error {
		if err := observer.Probe(ctx, s.client, namespace); err != nil {
			return err
		}
		metrics, err := get(ctx, s.metrics, "/metrics")
		if err == nil && !anyReview.Match(metrics) {
			err = errors.New("the API server has not called the webhook")
		}
		return err
	})
}
