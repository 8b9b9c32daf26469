"""Pure: the resolver's causes as messages, with fixes that are known to plan."""
