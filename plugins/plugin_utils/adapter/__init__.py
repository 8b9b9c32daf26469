"""The only code that imports Ansible. It reads variables, reaches hosts, and carries a run between tasks."""
