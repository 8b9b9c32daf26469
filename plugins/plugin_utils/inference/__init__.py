"""Works out what an environment should hold: from a project's files, from another environment, or from an error."""
