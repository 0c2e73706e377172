apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  colour: red
  added-password: pasted-word
  api-token: second-token
  DATABASE_URL: postgres://app:first-word@db2/app
  app.ini: |
    password = first-word
    pool = 50
    # a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out.
---
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: second-word}
