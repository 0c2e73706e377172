# whole-cluster, for a cluster with Flux: it also admits driftd to Flux's artifacts.
# The NetworkPolicy belongs in flux-system and names the namespace driftd: patch it if you change either.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - networkpolicy.yaml
components:
  - ../whole-cluster
