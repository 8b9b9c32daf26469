---
# With no inventory, `all` is empty and a playbook would do nothing and succeed.
- name: Choose the hosts
  hosts: >-
    {{ '!all' if groups['all']
       else 'localhost' if 'localhost' in ansible_limit | default('localhost')
       else undef(hint='--limit matches no host, since there is no inventory. Give one with -i.') }}
  gather_facts: false
  become: false
  tags: [always]
  tasks:
    - name: Stop at an inventory that has no hosts
      ansible.builtin.fail:
        msg: >-
          The inventory {{ ansible_inventory_sources | join(', ') }} is missing or has no hosts.
          Correct -i, or leave it out to use this machine.
      when: ansible_inventory_sources | reject('eq', '/etc/ansible/hosts') | list | length > 0

    - name: Use this machine, since no inventory was given
      ansible.builtin.add_host:
        name: localhost
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      changed_when: false

# The keywords of a play see hostvars only once an earlier play has had hosts.
- name: Read the inventory
  hosts: all
  gather_facts: false
  tasks: []
