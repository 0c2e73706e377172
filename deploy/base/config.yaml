# Ignore rules and manager classes: see docs/guides/ignoring.md. Paste rules from the status page below.
ignore:
