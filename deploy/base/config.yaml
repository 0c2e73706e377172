# Ignore rules and manager classes: see docs/ignoring.md.
{}
