---
- name: Find each host's lock
  tfrig.stack.export:
    state: found
  register: tfrig_export_result
  tags: [export]

- name: Write each lock once
  tfrig.stack.export:
    state: written
  register: tfrig_export_result
  tags: [export]
