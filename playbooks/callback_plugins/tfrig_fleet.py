"""Turns the callback tfrig.stack.fleet on for the playbooks of this directory.

Ansible loads a callback that lies beside a playbook by itself, but a collection's only if the user has enabled it.
"""

from __future__ import annotations

from ansible_collections.tfrig.stack.plugins.callback import fleet


class CallbackModule(fleet.CallbackModule):
    """The callback tfrig.stack.fleet, under a name that need not be enabled."""

    CALLBACK_NAME = "tfrig_fleet"
    CALLBACK_NEEDS_ENABLED = False
