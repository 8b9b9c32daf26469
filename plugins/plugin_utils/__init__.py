"""Code that runs on the controller. Each package imports only those below it, and module_utils."""
