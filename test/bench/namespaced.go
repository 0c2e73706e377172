package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
)

const (
	confinedNamespaces = 1000
	rbacPath           = "/apis/rbac.authorization.k8s.io/v1"
)

var confinedKinds = []string{"ConfigMap", "Secret", "ServiceAccount"}

// namespaced compares the daemon's memory under a cluster-wide identity with
// that under one which needs a watch for each kind in each namespace.
func (b *bench) namespaced(ctx context.Context) error {
	kubeconfig, err := b.confinedIdentity(ctx)
	if err != nil {
		return err
	}
	var documents []string
	for i := range confinedNamespaces {
		namespace := fmt.Sprint("confined-", i)
		err := errors.Join(b.namespace(ctx, namespace), b.create(ctx, rbacPath+"/namespaces/"+namespace+"/rolebindings",
			"{metadata: {name: reader}, roleRef: {kind: ClusterRole, name: confined}, subjects: [{kind: ServiceAccount, name: confined, namespace: default}]}"))
		for _, kind := range confinedKinds {
			document := "{apiVersion: v1, kind: " + kind + ", metadata: {name: one, namespace: " + namespace + "}}"
			err = errors.Join(err, b.create(ctx, "/api/v1/namespaces/"+namespace+"/"+strings.ToLower(kind)+"s", document))
			documents = append(documents, document)
		}
		if err != nil {
			return err
		}
	}
	manifests, err := b.declare("confined", strings.Join(documents, "\n---\n"))
	if err != nil {
		return err
	}

	heading(fmt.Sprintf("%d kinds in each of %d namespaces", len(confinedKinds), confinedNamespaces), "identity", "ready after s", "peak RSS MiB")
	for _, identity := range []struct{ name, kubeconfig string }{{"cluster-wide", b.kubeconfig}, {"namespaced", kubeconfig}} {
		d, err := b.start(ctx, manifests, len(documents), "--kubeconfig", identity.kubeconfig)
		if err != nil {
			return fmt.Errorf("%s: %w", identity.name, err)
		}
		fmt.Printf("| %s | %.2f | %.0f |\n", identity.name, d.startUp.Seconds(), peakMiB(d.pid()))
		d.stop()
	}
	return nil
}

// confinedIdentity returns the kubeconfig of an account that may read wherever the role "confined" is bound to it.
func (b *bench) confinedIdentity(ctx context.Context) (string, error) {
	const accounts = "/api/v1/namespaces/default/serviceaccounts"
	err := errors.Join(b.namespace(ctx, "default"), b.create(ctx, accounts, "{metadata: {name: confined}}"),
		b.create(ctx, rbacPath+"/clusterroles", "{metadata: {name: confined}, rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get, list, watch]}]}"))
	if err != nil {
		return "", err
	}
	answer, err := b.api.Post().AbsPath(accounts, "confined", "token").SetHeader("Content-Type", "application/json").Body([]byte(`{"spec":{}}`)).DoRaw(ctx)
	if err != nil {
		return "", err
	}
	var request authenticationv1.TokenRequest
	if err := json.Unmarshal(answer, &request); err != nil {
		return "", err
	}
	kubeconfig := filepath.Join(b.dir, "confined-kubeconfig")
	return kubeconfig, b.cluster.Admin.WithToken(request.Status.Token).WriteKubeconfig(kubeconfig)
}
