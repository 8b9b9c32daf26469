---
allow_duplicates: true
