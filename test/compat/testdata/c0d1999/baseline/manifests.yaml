apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  colour: blue
  api-token: first-token
  DATABASE_URL: postgres://app:first-word@db/app
  app.ini: |
    password = first-word
    pool = 5
    # a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out. a comment that makes the value too long to be written out.
---
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: first-word}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: gone}
data: {password: first-word}
---
apiVersion: v1
kind: Secret
metadata: {name: gone}
stringData: {password: first-word}
