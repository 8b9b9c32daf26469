---
allow_duplicates: true
dependencies: []
