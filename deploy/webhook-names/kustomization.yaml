# With a namePrefix or nameSuffix, list this folder under transformers. It puts the webhook's
# new names where kustomize does not: in a flag, an annotation and the certificate.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - replacements.yaml
