package controlplane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// writeCredentials makes the server's keys, and the Admin and Reader identities.
func (c *ControlPlane) writeCredentials() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	server := "https://" + c.apiPort.Address()
	c.Admin = Identity{User: "admin", Server: server, CA: certificate, Token: rand.Text()}
	c.Reader = Identity{User: "reader", Server: server, CA: certificate, Token: rand.Text()}
	tokens := fmt.Sprintf("%s,admin,admin,system:masters\n%s,reader,reader\n", c.Admin.Token, c.Reader.Token)
	return errors.Join(
		os.WriteFile(c.path("server.crt"), certificate, 0o600),
		os.WriteFile(c.path("server.key"), key, 0o600),
		os.WriteFile(c.path("signing.key"), signingKey, 0o600),
		os.WriteFile(c.path("tokens.csv"), []byte(tokens), 0o600),
		c.Admin.WriteKubeconfig(c.path("admin.kubeconfig")),
	)
}

func (c *ControlPlane) authorizeReader(ctx context.Context) error {
	meta := metav1.ObjectMeta{Name: "test-reader"}
	role := &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}},
	}}
	if _, err := c.client.RbacV1().ClusterRoles().Create(ctx, role, metav1.CreateOptions{}); err != nil {
		return err
	}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta,
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: c.Reader.User}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
	}
	if _, err := c.client.RbacV1().ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{}); err != nil {
		return err
	}
	return c.await(ctx, "the reader's role", func(ctx context.Context) error {
		allowed, err := c.Allowed(ctx, c.Reader.User, authorizationv1.ResourceAttributes{Verb: "list", Resource: "configmaps"})
		if err == nil && !allowed {
			return errors.New("not in force")
		}
		return err
	})
}

// Allowed asks the API server whether a user may do something now. RBAC takes
// effect a moment after it is written.
func (c *ControlPlane) Allowed(ctx context.Context, user string, action authorizationv1.ResourceAttributes) (bool, error) {
	review, err := c.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &action},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, err
	}
	return review.Status.Allowed, nil
}
