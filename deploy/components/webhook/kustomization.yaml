# Names the user behind each change. It needs cert-manager, and this among your resources:
#
#   apiVersion: v1
#   kind: Secret
#   metadata: {name: driftd-webhook-token, namespace: NAMESPACE OF DRIFTD}
#   stringData: {token: OUTPUT OF openssl rand -hex 20}
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - webhook.yaml
  - certificate.yaml
patches:
  - target: {kind: Deployment, name: driftd}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--admission-listen=:8443"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --admission-cert-dir=/etc/driftd-webhook}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --admission-peers}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "driftd-peers:8443"}
      - {op: add, path: /spec/template/spec/containers/0/ports/-, value: {name: webhook, containerPort: 8443}}
      - {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: webhook, mountPath: /etc/driftd-webhook, readOnly: true}}
      - op: add
        path: /spec/template/spec/volumes/-
        value:
          name: webhook
          projected:
            sources:
              - secret: {name: driftd-webhook-cert}
              - secret: {name: driftd-webhook-token}
replacements:
  - source: {kind: Secret, name: driftd-webhook-token, fieldPath: stringData.token}
    targets:
      - select: {kind: ValidatingWebhookConfiguration, name: driftd}
        fieldPaths: [webhooks.0.clientConfig.service.path]
        options: {delimiter: /, index: 2}
  # A kustomization's namespace does not reach into these two strings.
  - source: {kind: Secret, name: driftd-webhook-token, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ValidatingWebhookConfiguration, name: driftd}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
      - select: {kind: Certificate, name: driftd-webhook}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 1}
