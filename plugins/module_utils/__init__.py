"""Code that runs on hosts: Python 3.8 and the standard library alone. Each package imports only those below it."""
