"""The only code that imports Ansible: variables in, modules out, and what passes between tasks."""
