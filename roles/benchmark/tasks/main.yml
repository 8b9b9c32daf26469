---
- name: Measure each environment beside the official wheel
  tfrig.stack.benchmark:
  register: tfrig_benchmark_result
  tags: [benchmark]
