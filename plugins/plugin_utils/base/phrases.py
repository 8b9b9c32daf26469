"""Parts of messages that several packages use, and that the command words differently from the playbooks."""

from ...module_utils.common.text import PerAdapter, Setting, text

#: Follows "a file" or "a path". The command has only one machine, so it need not say which.
ON_THE_CONTROLLER = PerAdapter(playbook=" on the controller", command="")
#: Where a package stands that the setting `packages` lists: inside a sentence, and at the start of one.
AMONG_PACKAGES = PerAdapter(playbook=text("an entry of ", Setting("packages")), command="your packages")
PACKAGE_ENTRY = PerAdapter(playbook=text("An entry of ", Setting("packages")), command="Your package")
