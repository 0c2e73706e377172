apiVersion: v1
kind: ConfigMap
metadata: {name: accepted}
data: {colour: blue, shape: round}
