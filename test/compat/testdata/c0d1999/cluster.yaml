# Written by the binary of c0d1999, and read back with kubectl.
apiVersion: v1
data:
  colour: red
  shape: round
kind: ConfigMap
metadata:
  labels:
    applyset.kubernetes.io/part-of: applyset-Oaz4pUW6WmiHNKiYLhn9aV1K0--oLl5eWGPFMqjoI5k-v1
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:shape: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
    manager: driftd
    operation: Apply
    time: "2027-01-02T12:12:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:colour: {}
    manager: kubectl-patch
    operation: Update
    time: "2027-01-02T12:12:41Z"
  name: accepted
  uid: fbc4a412-9d9f-4261-8258-887c1db9a2d2
---
apiVersion: v1
data:
  configmap.removed: forever an incident
kind: ConfigMap
metadata:
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:configmap.removed: {}
    manager: driftd-pause
    operation: Update
    time: "2027-01-02T12:12:42Z"
  name: driftd-pauses
  uid: 26a2c3e9-fedf-4b4e-9c33-4fb00131cfa4
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap
    applyset.kubernetes.io/tooling: driftd/v1
  labels:
    applyset.kubernetes.io/id: applyset-Oaz4pUW6WmiHNKiYLhn9aV1K0--oLl5eWGPFMqjoI5k-v1
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:applyset.kubernetes.io/additional-namespaces: {}
          f:applyset.kubernetes.io/contains-group-kinds: {}
          f:applyset.kubernetes.io/tooling: {}
        f:labels:
          f:applyset.kubernetes.io/id: {}
    manager: driftd
    operation: Apply
    time: "2027-01-02T12:12:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:applyset.kubernetes.io/tooling: {}
        f:labels:
          f:applyset.kubernetes.io/id: {}
    manager: driftd-lock
    operation: Apply
    time: "2027-01-02T12:12:41Z"
  name: driftd-set-shop
  uid: f754180e-359b-4ebb-9442-9f43b4b1db6b
---
apiVersion: v1
data:
  colour: red
  shape: round
kind: ConfigMap
metadata:
  labels:
    applyset.kubernetes.io/part-of: applyset-Oaz4pUW6WmiHNKiYLhn9aV1K0--oLl5eWGPFMqjoI5k-v1
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:shape: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
    manager: driftd
    operation: Apply
    time: "2027-01-02T12:12:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:driftd-protected:
        f:v1:
          f:release:
            f:data:
              f:colour: {}
    manager: driftd-protect
    operation: Apply
    time: "2027-01-02T12:12:46Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:shape: {}
    manager: helm
    operation: Apply
    time: "2027-01-02T12:12:46Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:colour: {}
    manager: kubectl-patch
    operation: Update
    time: "2027-01-02T12:12:47Z"
  name: released
  uid: 4f7fdfdd-783f-4cb2-87c5-32dec80326a9
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  labels:
    applyset.kubernetes.io/part-of: applyset-Oaz4pUW6WmiHNKiYLhn9aV1K0--oLl5eWGPFMqjoI5k-v1
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:colour: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
    manager: driftd
    operation: Apply
    time: "2027-01-02T12:12:41Z"
  name: removed
  uid: 4410cdb4-4446-4c8e-b54b-7a8b9b9e231f
---
apiVersion: v1
data:
  state.json: |
    {"version": 1, "objects": [
    {"kind":"ConfigMap","namespace":"compat-c0d1999","name":"released","uid":"4f7fdfdd-783f-4cb2-87c5-32dec80326a9","state":"drifted","cause":"edit","since":"2027-01-02T12:12:46Z","fields":[{"path":".data.colour","change":"modified","manager":"kubectl-patch","cause":"edit","time":"2027-01-02T12:12:47Z","firstSeen":"2027-01-02T12:12:46Z","mark":1798891967}]},
    {"kind":"ConfigMap","namespace":"compat-c0d1999","name":"removed","uid":"4410cdb4-4446-4c8e-b54b-7a8b9b9e231f","state":"drifted","cause":"edit","since":"2027-01-02T12:12:47Z","fields":[{"path":".data.shape","change":"removed","cause":"edit","firstSeen":"2027-01-02T12:12:47Z"}]}
    ]}
kind: ConfigMap
metadata:
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:state.json: {}
    manager: driftd-state
    operation: Update
    time: "2027-01-02T12:12:49Z"
  name: driftd-state
  uid: 28207b55-d8ec-4fbd-8c81-e233aad757eb
