# Admits scrapes from the namespace "monitoring", and lets out only the ports of DNS, the API server and git.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - networkpolicy.yaml
