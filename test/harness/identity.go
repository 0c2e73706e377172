package harness

import (
	"fmt"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Read returns a rule that lets its holder get, list and watch resources of one API group.
func Read(group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{"get", "list", "watch"}}
}

// Identity returns a new ServiceAccount that holds these rules in all namespaces.
// Give it none, and call Grant, for one that is confined to some.
func (e *Env) Identity(rules ...rbacv1.PolicyRule) Identity {
	e.t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "user-" + suffix()}}
	_, err := e.Client.CoreV1().ServiceAccounts(e.Namespace).Create(e.t.Context(), account, metav1.CreateOptions{})
	e.must(err)
	id := e.ServiceAccount(e.Namespace, account.Name)
	if len(rules) > 0 {
		e.Grant(id, metav1.NamespaceAll, rules...)
	}
	return id
}

// ServiceAccount returns the identity of an existing ServiceAccount, with a new token.
func (e *Env) ServiceAccount(namespace, name string) Identity {
	e.t.Helper()
	request, err := e.Client.CoreV1().ServiceAccounts(namespace).CreateToken(e.t.Context(), name,
		&authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	e.must(err)
	id := e.Admin.WithToken(request.Status.Token)
	id.User = "system:serviceaccount:" + namespace + ":" + name
	return id
}

// Grant gives an identity rules in one namespace, or in all if that is "". It
// returns once they are in force, as does revoke once they no longer are.
func (e *Env) Grant(id Identity, namespace string, rules ...rbacv1.PolicyRule) (revoke func()) {
	e.t.Helper()
	ctx, client := e.t.Context(), e.Client.RbacV1()
	meta := metav1.ObjectMeta{Name: "grant-" + suffix() + suffix()}
	// Nothing else allows this action, so it shows whether this very grant is in force.
	marker := authorizationv1.ResourceAttributes{Namespace: namespace, Group: "harness.test", Resource: meta.Name, Verb: "hold"}
	_, err := client.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: append([]rbacv1.PolicyRule{
		{APIGroups: []string{marker.Group}, Resources: []string{marker.Resource}, Verbs: []string{marker.Verb}},
	}, rules...)}, metav1.CreateOptions{})
	e.must(err)

	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: id.User}}
	role := rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}
	if namespace == metav1.NamespaceAll {
		_, err = client.ClusterRoleBindings().Create(ctx,
			&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: role}, metav1.CreateOptions{})
	} else {
		_, err = client.RoleBindings(namespace).Create(ctx,
			&rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: role}, metav1.CreateOptions{})
	}
	e.must(err)
	e.WaitAllowed(id, marker, true)
	return func() {
		e.t.Helper()
		e.must(client.ClusterRoles().Delete(ctx, meta.Name, metav1.DeleteOptions{}))
		e.WaitAllowed(id, marker, false)
	}
}

// WaitAllowed waits until the API server allows an identity an action, or denies it.
func (e *Env) WaitAllowed(id Identity, action authorizationv1.ResourceAttributes, want bool) {
	e.t.Helper()
	Eventually(e.t, func() error {
		allowed, err := e.Cluster.Allowed(e.t.Context(), id.User, action)
		if err == nil && allowed != want {
			return fmt.Errorf("may %s %s %s in %q: %t, want %t", id.User, action.Verb, action.Resource, action.Namespace, allowed, want)
		}
		return err
	})
}

// Kubeconfig writes a kubeconfig for an identity, and returns its path.
func (e *Env) Kubeconfig(id Identity) string {
	e.t.Helper()
	path := filepath.Join(e.scratch, "kubeconfig-"+suffix())
	e.must(id.WriteKubeconfig(path))
	return path
}
