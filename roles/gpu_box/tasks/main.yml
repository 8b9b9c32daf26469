---
# A skipped task costs almost as much as one that runs, so the steps are included only for a host that has work.
# Every task has the tag `always`. The plan reads --tags and --skip-tags, and names only the roles that they select.
- name: Run the whole job
  block:
    - name: Plan the install
      ansible.builtin.import_tasks: plan.yml

    - name: Install what it lacks
      ansible.builtin.include_tasks: install.yml
      when: tfrig_plan_result is not defined or tfrig_plan_result.pending | default(false)
      tags: [always]
  always:
    - name: Set tfrig_gpu_box_result
      ansible.builtin.set_fact:
        tfrig_gpu_box_result: "{{ lookup('tfrig.stack.last_result') }}"
      tags: [always]
